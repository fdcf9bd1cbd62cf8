//! The time of a row, which a service's web page spells for people.

use jiff::civil::DateTime;
use logweir_parsers::parse_time;

/// Kibana's, then those of browsers in the United States, in Britain and in Germany.
const SPELLINGS: [&str; 7] = [
    "%b %d, %Y @ %H:%M:%S%.f",
    "%m/%d/%Y, %I:%M:%S%.f %p",
    "%m/%d/%Y %I:%M:%S%.f %p",
    "%d/%m/%Y, %H:%M:%S%.f",
    "%d.%m.%Y, %H:%M:%S%.f",
    "%d.%m.%Y %H:%M:%S%.f",
    "%Y-%m-%d %H:%M:%S%.f",
];

pub(super) struct Time {
    /// As the parsers read it. It states a zone only if the row does.
    pub(super) text: String,
    /// Good for ordering rows: without a zone it is taken as UTC.
    pub(super) nanos: i64,
}

impl Time {
    pub(super) fn read(written: &str) -> Option<Time> {
        Time::standard(written.to_owned()).or_else(|| {
            // Browsers put a narrow space before AM and PM.
            let written = written.replace('\u{202f}', " ");
            let spelled = |text: &str| SPELLINGS.iter().find_map(|spelling| DateTime::strptime(*spelling, text).ok());
            if let Some(time) = spelled(&written) {
                return Time::standard(time.to_string());
            }
            let (time, zone) = written.rsplit_once(' ')?;
            let time = spelled(time)?;
            Time::standard(format!("{time} {zone}")).or_else(|| Time::standard(time.to_string()))
        })
    }

    fn standard(text: String) -> Option<Time> {
        Some(Time { nanos: parse_time(&text)?, text })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_time_agree() {
        for written in [
            "Mar 4, 2026 @ 13:02:00.250",
            "3/4/2026, 1:02:00.250 PM",
            "3/4/2026, 1:02:00.250\u{202f}PM UTC",
            "04/03/2026, 13:02:00.250",
            "04.03.2026 13:02:00.250",
            "2026-03-04 13:02:00.250 IST",
            "1772629320250",
        ] {
            assert_eq!(Time::read(written).map(|time| time.nanos), parse_time("2026-03-04T13:02:00.25Z"), "{written}");
        }
        assert!(Time::read("12 ms").is_none());
    }
}
