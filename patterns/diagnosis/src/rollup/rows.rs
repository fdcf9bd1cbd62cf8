//! How records come in: a table with the columns of `logs`, read by the number of the row.

use logweir_parsers::Level;

use crate::time::Time;

/// Tagged records, or sums of those that are alike in writer, kind and bucket of time.
pub trait Rows {
    fn count(&self) -> usize;
    fn are_sums(&self) -> bool;
    /// Whether it is plain, without a look at each row, that all have the same writer.
    fn has_one_writer(&self) -> bool;
    /// Whether it is plain, without a look at their names, that two rows have the same writer.
    fn have_same_writer(&self, one: usize, other: usize) -> bool;
    /// `source`, `source_id`, `component`, `namespace`, `pod`, `host` and `app`.
    fn writer(&self, row: usize) -> [Option<&str>; 7];
    fn row(&self, row: usize) -> Row;
    /// Of a sum, that of its first record.
    fn line(&self, row: usize) -> Option<i64>;
    fn format(&self, row: usize) -> &str;
    fn level(&self, row: usize) -> Option<Level>;
    fn template(&self, row: usize) -> &str;
    /// In hex digits.
    fn template_id(&self, row: usize) -> &str;
    fn signatures(&self, row: usize) -> impl Iterator<Item = &str>;
    /// Numbers for the template and the level of a row without signatures. Rows with the same are of one kind.
    fn codes(&self, row: usize) -> Option<(usize, Option<usize>)>;
    /// The numbers of templates are below this.
    fn template_codes(&self) -> usize;
    /// `None` for a sum, and for a record whose text was left out.
    fn text(&self, row: usize) -> Option<Text<'_>>;
    fn fields(&self, row: usize) -> impl Iterator<Item = (&str, &str)> + Clone;
}

/// The numbers of a row.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub ts: Time,
    /// Differs from `ts` only in a sum.
    pub last_ts: Time,
    pub ts_inferred: bool,
    pub repeats: u64,
    /// 0 if there is none.
    pub pid: i64,
}

#[derive(Clone, Copy, Debug)]
pub struct Text<'a> {
    pub message: &'a str,
    pub raw: &'a str,
    pub seq: i64,
}

#[cfg(test)]
pub(super) mod testing {
    use logweir_parsers::Record;
    use logweir_patterns::Tagger;

    use super::*;

    /// Errors of one writer.
    pub(crate) struct Batch(Vec<Tagged>);

    struct Tagged {
        ts: Time,
        message: String,
        template: String,
        template_id: String,
        signatures: Vec<String>,
    }

    impl Batch {
        pub(crate) fn of_errors(records: &[(i64, String)], tagger: &mut Tagger) -> Batch {
            let tagged = |(ts, message): &(i64, String)| {
                let tags = tagger.tag(&Record::text(*ts, message));
                Tagged {
                    ts: *ts,
                    message: message.clone(),
                    template: tags.template.to_owned(),
                    template_id: tags.template_id.to_string(),
                    signatures: tags.signatures.ids().map(str::to_owned).collect(),
                }
            };
            Batch(records.iter().map(tagged).collect())
        }
    }

    impl Rows for Batch {
        fn count(&self) -> usize {
            self.0.len()
        }
        fn are_sums(&self) -> bool {
            false
        }
        fn has_one_writer(&self) -> bool {
            true
        }
        fn have_same_writer(&self, _: usize, _: usize) -> bool {
            true
        }
        fn writer(&self, _: usize) -> [Option<&str>; 7] {
            [None; 7]
        }
        fn row(&self, row: usize) -> Row {
            Row { ts: self.0[row].ts, last_ts: self.0[row].ts, ts_inferred: false, repeats: 1, pid: 0 }
        }
        fn line(&self, _: usize) -> Option<i64> {
            None
        }
        fn format(&self, _: usize) -> &str {
            "text"
        }
        fn level(&self, _: usize) -> Option<Level> {
            Some(Level::Error)
        }
        fn template(&self, row: usize) -> &str {
            &self.0[row].template
        }
        fn template_id(&self, row: usize) -> &str {
            &self.0[row].template_id
        }
        fn signatures(&self, row: usize) -> impl Iterator<Item = &str> {
            self.0[row].signatures.iter().map(String::as_str)
        }
        fn codes(&self, _: usize) -> Option<(usize, Option<usize>)> {
            None
        }
        fn template_codes(&self) -> usize {
            0
        }
        fn text(&self, row: usize) -> Option<Text<'_>> {
            Some(Text { message: &self.0[row].message, raw: &self.0[row].message, seq: 0 })
        }
        fn fields(&self, _: usize) -> impl Iterator<Item = (&str, &str)> + Clone {
            std::iter::empty()
        }
    }
}
