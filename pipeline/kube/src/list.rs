//! All objects of a kind, page by page.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use crate::api::{self, Api, JSON, PATIENCE, text, with_query};
use crate::kinds::{Depth, Kind};
use crate::{Failure, Manifest, kinds};

/// As many objects as kubectl asks for at a time.
const PAGE: &str = "500";
/// A large cluster's server may have to go through much to fill a page.
const PAGE_PATIENCE: Duration = Duration::from_secs(30);
/// How often a list is begun, if the server forgets it before its last page.
const ATTEMPTS: usize = 3;
/// Some extensions keep an object for each pod or image.
pub(crate) const MOST_CUSTOM_OBJECTS: usize = 5000;

/// With no other type to fall back on, a server that cannot leave out the data sends nothing.
const METADATA_LIST: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";

/// One kind, in one namespace or in all.
#[derive(Clone, Debug)]
pub struct List {
    pub(crate) kind: Arc<Kind>,
    pub namespace: Option<String>,
}

#[derive(Default)]
pub(crate) struct Listed {
    pub(crate) manifests: Vec<Manifest>,
    /// From which a watch goes on.
    pub(crate) version: String,
    /// For the next page. If it is not empty, the list is not whole.
    pub(crate) token: String,
}

impl List {
    /// The file of a bundle that has its kind.
    pub fn file(&self) -> String {
        format!("state/{}.json", self.kind.name)
    }

    pub fn is_of_pods(&self) -> bool {
        self.kind.name == "pods"
    }

    pub fn is_of_events(&self) -> bool {
        self.kind.name == "events"
    }

    pub(crate) fn path(&self, parameters: &[(&str, &str)]) -> String {
        let namespace = self.namespace.as_ref().map(|name| format!("/namespaces/{name}")).unwrap_or_default();
        let path = format!("{}{namespace}/{}", kinds::root(&self.kind.api_version), self.kind.resource);
        // OLM copies each version, which is large, into every namespace.
        let selector = if self.kind.resource == "clusterserviceversions" { "!olm.copiedFrom" } else { "" };
        let mut all = vec![("labelSelector", selector)];
        all.extend_from_slice(parameters);
        with_query(&path, &all)
    }

    /// A list that fails halfway gives nothing, since what it lacks would be taken not to exist.
    pub(crate) async fn fetch(&self, api: &Api) -> Result<Listed, Failure> {
        for _ in 1..ATTEMPTS {
            match self.pages(api).await {
                Err(failure) if failure.is_expired() => {}
                outcome => return outcome,
            }
        }
        self.pages(api).await
    }

    async fn pages(&self, api: &Api) -> Result<Listed, Failure> {
        let accept = if self.kind.depth == Depth::Name { METADATA_LIST } else { JSON };
        let patience = if self.kind.is_custom { PATIENCE } else { PAGE_PATIENCE };
        let mut listed = Listed::default();
        loop {
            let path = self.path(&[("limit", PAGE), ("continue", listed.token.as_str())]);
            let (bytes, kind) = (api.bytes(&path, accept, patience).await?, self.kind.clone());
            let parsed = tokio::task::spawn_blocking(move || page(&kind, &bytes)).await;
            let page = parsed.map_err(|error| Failure::new(None, error))??;
            if !page.token.is_empty() && page.token == listed.token {
                return Err(Failure::new(None, "the server sends the same page again"));
            }
            listed.manifests.extend(page.manifests);
            (listed.version, listed.token) = (page.version, page.token);
            if listed.token.is_empty() || (self.kind.is_custom && listed.manifests.len() >= MOST_CUSTOM_OBJECTS) {
                return Ok(listed);
            }
        }
    }
}

fn page(kind: &Kind, bytes: &[u8]) -> Result<Listed, Failure> {
    let mut page = api::parse(bytes)?;
    let manifests = match page.get_mut("items").map(Value::take) {
        Some(Value::Array(items)) => items.into_iter().map(|item| Manifest::of(kind, item)).collect(),
        Some(Value::Null) => Vec::new(),
        _ => return Err(Failure::new(None, "the answer is not a list")),
    };
    let (version, token) = (text(&page, "/metadata/resourceVersion"), text(&page, "/metadata/continue"));
    Ok(Listed { manifests, version: version.to_owned(), token: token.to_owned() })
}
