//! Gives rows that were stored the templates and signatures of today's catalogue.

use std::sync::Arc;

use anyhow::Result;
use arrow::array::{Array, ArrayRef, AsArray, ListBuilder, RecordBatch, StringArray, StringBuilder};
use arrow::compute::cast;
use arrow::datatypes::DataType;
use logweir_parsers::{Level, Record};
use logweir_patterns::Tagger;

use crate::arrays::{FieldsColumn, any_column};
use crate::schema;

/// `batch` has at least the columns that tags are made of, and keeps its types.
pub fn retagged(batch: &RecordBatch, tagger: &mut Tagger) -> Result<RecordBatch> {
    let texts = |name| anyhow::Ok::<StringArray>(cast(any_column(batch, name)?, &DataType::Utf8)?.as_string().clone());
    let (messages, levels, containers, apps) = (texts("message")?, texts("level")?, texts("container")?, texts("app")?);
    let plain = cast(any_column(batch, "fields")?, schema::stored().field_with_name("fields")?.data_type())?;
    let plain = RecordBatch::try_from_iter([("fields", plain)])?;
    let all_fields = FieldsColumn::of(&plain)?;
    let (mut templates, mut ids) = (StringBuilder::new(), StringBuilder::new());
    let mut signatures = ListBuilder::new(StringBuilder::new()).with_field(schema::signature_item());
    let mut fields = Vec::new();
    for (row, (level, (container, app))) in levels.iter().zip(containers.iter().zip(&apps)).enumerate() {
        fields.clear();
        fields.extend(all_fields.of_row(row));
        let mut record = Record::text(0, messages.value(row));
        (record.level, record.fields) = (level.and_then(Level::from_name), &fields);
        let tags = tagger.tag_from(container.or(app), &record);
        templates.append_value(tags.template);
        ids.append_value(tags.template_id.to_string());
        signatures.append_value(tags.signatures.ids().map(Some));
    }
    let tags: [(_, ArrayRef); 3] = [
        ("template", Arc::new(templates.finish())),
        ("template_id", Arc::new(ids.finish())),
        ("signatures", Arc::new(signatures.finish())),
    ];
    let mut columns = batch.columns().to_vec();
    for (name, values) in tags {
        let column = &mut columns[batch.schema_ref().index_of(name)?];
        *column = cast(&values, column.data_type())?;
    }
    Ok(RecordBatch::try_new(batch.schema(), columns)?)
}
