//! A cluster that has answered, and what may be asked of it.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use futures::future::join_all;
use logweir_patterns::redact;

use crate::access::Access;
use crate::api::{Api, items, text};
use crate::kinds::Kind;
use crate::list::{Listed, MOST_CUSTOM_OBJECTS};
use crate::words::some_of;
use crate::{Failure, Gap, List, Progress, Target, discovery};

/// Where namespaces must be read one by one, each costs a request for each kind.
const MOST_NAMESPACES: usize = 32;
/// OpenShift tells any user of the projects that are theirs.
const NAMESPACE_LISTS: [&str; 2] = ["/api/v1/namespaces", "/apis/project.openshift.io/v1/projects"];

pub struct Cluster {
    pub(crate) api: Api,
    context: String,
    namespace: Option<String>,
    /// Those of one kind follow each other.
    lists: Vec<List>,
    /// Those that showed while connecting.
    gaps: Vec<Gap>,
}

pub(crate) type Outcome = (List, Result<Listed, Failure>);

impl Cluster {
    /// Fails if the server does not answer or refuses the credentials, or if the target does not exist.
    pub async fn connect(target: &Target) -> Result<Cluster> {
        Cluster::open(Access::to(target).await?).await
    }

    pub(crate) async fn open(access: Access) -> Result<Cluster> {
        let Access { context, namespace, config } = access;
        let (url, own_namespace) = (config.cluster_url.to_string(), config.default_namespace.clone());
        let server = format!("{}, the API server of the context {context}", redact(url.trim_end_matches('/')));
        let api = Api::new(config).with_context(|| format!("cannot log in to {server}"))?;
        let groups = match api.json("/apis").await {
            Ok(groups) => groups,
            Err(failure) if matches!(failure.code, Some(401 | 403)) => {
                bail!("{server}, refuses the credentials: {failure}")
            }
            Err(failure) => bail!("cannot reach {server}: {failure}"),
        };
        let (namespaces, narrowed) = match &namespace {
            Some(name) => {
                let answer = api.json(&format!("/api/v1/namespaces/{name}")).await;
                if answer.is_err_and(|failure| failure.is_not_found()) {
                    bail!("the cluster of the context {context} has no namespace {name}");
                }
                (Some(vec![name.clone()]), None)
            }
            None => readable_namespaces(&api, own_namespace).await.unzip(),
        };
        let (kinds, undiscovered) = discovery::discover(&api, &groups).await;
        if kinds.iter().all(|kind| kind.name != "pods") {
            bail!("cannot use {server}: {}", undiscovered.map_or_else(|| "it has no pods".to_owned(), |gap| gap.text));
        }
        let lists = kinds.into_iter().flat_map(|kind| lists_of(kind, namespaces.as_deref())).collect();
        Ok(Cluster { api, context, namespace, lists, gaps: narrowed.into_iter().chain(undiscovered).collect() })
    }

    pub fn context(&self) -> &str {
        &self.context
    }

    /// The one that the target names.
    pub fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref()
    }

    /// `k8s://CONTEXT`, with which the names of its sources begin.
    pub fn url(&self) -> String {
        format!("{}{}", Target::SCHEME, self.context)
    }

    /// Fetches every list, and says what is missing.
    pub(crate) async fn list_all(&self, progress: &Progress) -> (Vec<Outcome>, Vec<Gap>) {
        progress.add(self.lists.len());
        let outcomes = join_all(self.lists.iter().map(|list| self.list(list, progress))).await;
        let gaps = [self.gaps.clone(), gaps_in(&outcomes)].concat();
        (outcomes, gaps)
    }

    async fn list(&self, list: &List, progress: &Progress) -> Outcome {
        let listed = list.fetch(&self.api).await;
        progress.step();
        (list.clone(), listed)
    }
}

fn gaps_in(outcomes: &[Outcome]) -> Vec<Gap> {
    let (mut failures, mut long) = (Vec::new(), Vec::new());
    for (list, outcome) in outcomes {
        match outcome {
            Ok(listed) if listed.token.is_empty() => {}
            Ok(_) => long.push(&list.kind.name),
            Err(failure) => failures.push((list, failure)),
        }
    }
    let mut gaps = Gap::of_lists(&failures);
    if !long.is_empty() {
        gaps.push(Gap::note(format!("only the first {MOST_CUSTOM_OBJECTS} objects are read of {}", some_of(&long, 5))));
    }
    gaps
}

/// `namespaces` is `None` for all of them.
fn lists_of(kind: Kind, namespaces: Option<&[String]>) -> Vec<List> {
    let kind = Arc::new(kind);
    let list = |namespace: Option<&String>| List { kind: kind.clone(), namespace: namespace.cloned() };
    match namespaces {
        None => vec![list(None)],
        // There may be hundreds of custom kinds, and those without namespaces are about all of the cluster.
        Some(names) if kind.is_custom && (names.len() > 1 || !kind.has_namespaces) => Vec::new(),
        Some(names) if kind.has_namespaces => names.iter().map(Some).map(list).collect(),
        Some(_) if kind.name == "namespaces" => Vec::new(),
        Some(_) => vec![list(None)],
    }
}

/// `None` unless it is forbidden to list the pods of all namespaces at once.
async fn readable_namespaces(api: &Api, own: String) -> Option<(Vec<String>, Gap)> {
    if !is_forbidden(api, "/api/v1/pods?limit=1".to_owned()).await {
        return None;
    }
    let mut names = vec![own];
    for path in NAMESPACE_LISTS {
        if let Ok(list) = api.json(path).await {
            let listed = items(&list, "/items").iter().map(|item| text(item, "/metadata/name").to_owned());
            let others: Vec<String> = listed.filter(|name| *name != names[0]).collect();
            names.extend(others);
            break;
        }
    }
    let probes = names.iter().map(|name| is_forbidden(api, format!("/api/v1/namespaces/{name}/pods?limit=1")));
    let refusals = join_all(probes).await;
    let allowed = names.iter().zip(refusals).filter(|(_, is_refused)| !is_refused);
    let mut readable: Vec<String> = allowed.map(|(name, _)| name.clone()).take(MOST_NAMESPACES).collect();
    if readable.is_empty() {
        readable.push(names.swap_remove(0));
    }
    let gap = Gap::fault(format!(
        "forbidden to list the pods of all namespaces, so only those of {} are asked for; name a namespace as k8s:///NAME",
        some_of(&readable, 10)
    ));
    Some((readable, gap))
}

async fn is_forbidden(api: &Api, path: String) -> bool {
    api.json(&path).await.is_err_and(|failure| failure.is_forbidden())
}
