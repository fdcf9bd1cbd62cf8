//! A signature's conditions on a record's level and writer.

use logweir_parsers::{Level, Record};
use serde::{Deserialize, Serialize};

use crate::failure;
use crate::failure::Failure;

/// What a record must meet beside the wordings. What a record does not state, it meets.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct When {
    /// Parts of the name of its container or program.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) component: Vec<String>,
    /// The least.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) level: Option<String>,
    /// Ids and classes of errors. A record without one of them does not meet this.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) error: Vec<String>,
}

impl When {
    pub(crate) fn holds(&self, record: &Record<'_>, writer: Option<&str>) -> bool {
        let (level, writer) =
            (self.level.as_deref().and_then(Level::from_name), record.container.or(writer).or(record.app));
        let fields = record.fields.iter().map(|field| (field.key, field.value));
        (self.component.is_empty()
            || writer.is_none_or(|it| self.component.iter().any(|part| it.contains(part.as_str()))))
            && (record.level.is_none() || record.level >= level)
            && (self.error.is_empty()
                || is_among(Failure::among(failure::error_texts(record.message, fields)), &self.error))
    }
}

pub(crate) fn is_among(failure: Option<Failure>, names: &[String]) -> bool {
    failure.is_some_and(|failure| names.iter().any(|name| failure.is_called(name)))
}
