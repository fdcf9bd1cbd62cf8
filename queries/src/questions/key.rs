//! A key in a question.

use anyhow::{Result, bail};
use logweir_pipeline::schema;

use super::Query;
use crate::Session;
use crate::key::Key;
use crate::mistake::nearest;

impl Key {
    /// Fails for a field that no record has, which is most likely a misspelt column.
    pub async fn check(&self, session: &Session) -> Result<()> {
        let Key::Field(key) = self else { return Ok(()) };
        let mut query = Query::new("SELECT 1 FROM logs WHERE fields[$key] IS NOT NULL LIMIT 1");
        query.set("key", key.as_str());
        if query.run(session).await?.next().await?.is_some_and(|batch| batch.num_rows() > 0) {
            return Ok(());
        }
        let columns = schema::logs();
        match nearest(key, columns.fields().iter().map(|field| field.name().as_str()).chain(["signature"])) {
            Some(near) if near != key => bail!("there is no column or field {key}; did you mean {near}?"),
            _ => bail!("no record has the field {key}"),
        }
    }

    pub(super) fn expression(&self, query: &mut Query) -> String {
        match self {
            Key::Signature => "unnest(signatures)".into(),
            Key::Column(name) => name.clone(),
            Key::Field(key) => format!("fields[{}]", query.placeholder(key.as_str())),
        }
    }

    /// The name of its column in a result. It is plain, and differs from those of the other columns.
    pub(super) fn name(&self) -> String {
        match self {
            Key::Signature => "signature".into(),
            Key::Column(name) => name.clone(),
            Key::Field(key) => {
                format!("fields_{}", key.replace(|c: char| !c.is_ascii_alphanumeric(), "_").to_ascii_lowercase())
            }
        }
    }
}
