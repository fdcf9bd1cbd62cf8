//! A pod that is named by its workload or by the start of its name.

use std::collections::BTreeSet;

use anyhow::Result;
use datafusion::prelude::col;
use logweir_diagnosis::{is_like, short_pod_name};

use super::inputs::Investigation;
use super::objects::is_named;
use crate::mistake::nearest;
use crate::questions::{Query, Selection};
use crate::{Condition, Filter, Session};

impl Investigation {
    /// Where no pod has a name that `filter` asks for, it takes the pods of the workload of that name, or else those
    /// whose names start so. It returns a sentence for each name that it took so. Its own inputs must have no filter.
    pub async fn find_pods(&self, filter: &mut Filter) -> Result<Vec<String>> {
        let (mut sentences, mut meant) = (Vec::new(), BTreeSet::new());
        if filter.pod.iter().all(|name| name.contains('*')) {
            return Ok(sentences);
        }
        let known = pods(&self.session, Filter { pod: Vec::new(), ..filter.at_any_level().at_any_time() }).await?;
        for name in &mut filter.pod {
            let mut found: Vec<&String> =
                known.iter().filter(|pod| is_like(name, pod) || short_pod_name(pod) == *name).collect();
            if name.contains('*') {
                meant.extend(found);
                continue;
            } else if let [only] = found[..] {
                name.clone_from(only);
            } else if found.is_empty() {
                let overview = self.overview().await?;
                let workloads: Vec<_> =
                    overview.objects().filter(|it| it.is_workload() && is_named(it.id(), name)).collect();
                let of_workloads: BTreeSet<_> =
                    workloads.iter().flat_map(|it| it.pods()).map(|pod| &pod.id().name).collect();
                let start = workloads.first().map_or(name.clone(), |it| it.id().name.clone());
                let is_meant = |pod: &&String| {
                    if workloads.is_empty() { pod.starts_with(&start) } else { of_workloads.contains(pod) }
                };
                found.extend(known.iter().filter(is_meant));
                sentences.extend(match workloads.first() {
                    Some(workload) => Some(format!("--pod {name} stands for the pods of {}", workload.id())),
                    None if !found.is_empty() => Some(format!("--pod {name} stands for the pods whose names start so")),
                    None => {
                        let workloads = overview.objects().filter(|it| it.is_workload()).map(|it| &it.id().name);
                        let near = nearest(name, workloads.chain(&known).map(String::as_str));
                        near.filter(|near| near != name)
                            .map(|near| format!("no pod is named {name}; did you mean {near}?"))
                    }
                });
                // A pattern also takes the pods that are yet to come.
                *name = start + "*";
            }
            meant.extend(found);
        }
        let strays =
            known.iter().filter(|pod| !meant.contains(pod) && filter.pod.iter().any(|name| is_like(name, pod)));
        filter.conditions.extend(strays.map(|pod| Condition::named("pod", pod).negated()).collect::<Vec<_>>());
        Ok(sentences)
    }
}

pub(super) async fn pods(session: &Session, filter: Filter) -> Result<Vec<String>> {
    let mut query = Query::new("SELECT DISTINCT pod FROM logs WHERE {condition}");
    Selection { filter, ..Selection::default() }.within(col("pod").is_not_null()).fill(&mut query);
    Ok(query.texts(session).await?.into_iter().flatten().flatten().collect())
}
