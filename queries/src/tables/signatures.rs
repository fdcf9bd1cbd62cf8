//! The table `signatures`: the catalogue.

use logweir_patterns::Signature;
use serde_json::{Value, json};

use super::computed::{Columns, Type};
use crate::Session;

pub(super) const COLUMNS: Columns = &[
    ("id", Type::Text),
    ("title", Type::Text),
    ("component", Type::Text),
    ("cause", Type::Text),
    ("check", Type::Text),
    ("harmless", Type::Boolean),
    ("decisive", Type::Boolean),
    ("symptom_of", Type::Texts),
    ("wordings", Type::Texts),
    ("references", Type::Texts),
];

pub(super) async fn rows(session: Session) -> anyhow::Result<Vec<Value>> {
    Ok(session.catalogue().iter().map(row).collect())
}

fn row(signature: &Signature) -> Value {
    let Signature { id, title, component, cause, check, harmless, decisive, symptom_of, wordings, references, .. } =
        signature;
    json!({
        "id": id, "title": title, "component": component, "cause": cause, "check": check, "harmless": harmless,
        "decisive": decisive, "symptom_of": symptom_of, "wordings": wordings, "references": references,
    })
}
