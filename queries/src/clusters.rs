//! The clusters that some inputs hold records or state of.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Result, bail};
use logweir_objects::State;
use logweir_parsers::nanos::Time;
use logweir_pipeline::store::{Damage, Store};

use crate::Inputs;

/// `None` stands for all that names no cluster.
pub(crate) type Name = Option<String>;

#[derive(Clone)]
pub(crate) struct Clusters {
    stores: Vec<Store>,
    /// That of the loose files.
    pub(crate) loose: Name,
    loose_state: Arc<State>,
    has_loose_logs: bool,
}

/// The latest that is known of each cluster's objects.
#[derive(Default)]
pub(crate) struct States {
    /// None of them is empty.
    pub(crate) by_name: BTreeMap<Name, Arc<State>>,
    /// The stores' files of state that were left out.
    pub(crate) damage: Vec<Damage>,
}

impl Clusters {
    pub(crate) fn of(inputs: &Inputs) -> Clusters {
        Clusters {
            stores: inputs.stores.clone(),
            loose: inputs.options.cluster.clone(),
            loose_state: inputs.discovery.state().clone(),
            has_loose_logs: !inputs.discovery.logs.is_empty(),
        }
    }

    /// Those that have records, or one of `states`. No record is read for it.
    pub(crate) async fn names(&self, states: &States) -> Result<BTreeSet<Name>> {
        let mut names: BTreeSet<Name> = states.by_name.keys().cloned().collect();
        names.extend(self.has_loose_logs.then(|| self.loose.clone()));
        for store in &self.stores {
            let snapshot = store.snapshot().await?;
            names.extend(snapshot.clusters().into_iter().map(|name| name.map(str::to_owned)));
        }
        Ok(names)
    }

    /// With `before`, as they were known at that time.
    pub(crate) async fn states(&self, before: Option<Time>) -> Result<States> {
        let (mut looks, mut states) = (BTreeMap::<Name, Vec<State>>::new(), States::default());
        for store in &self.stores {
            let (stored, damage) = store.states(before).await?;
            for state in stored {
                looks.entry(state.cluster.clone()).or_default().push(state);
            }
            states.damage.extend(damage);
        }
        let loose = &self.loose_state;
        let is_in_time = before.is_none_or(|before| loose.collected.is_some_and(|collected| collected < before));
        let is_stored = self.loose.is_none() && looks.values().flatten().any(|look| look.is_same_look(loose));
        if !loose.is_empty() && is_in_time && !is_stored {
            if let Some(stored) = looks.get_mut(&self.loose) {
                stored.push(State::clone(loose));
            } else {
                states.by_name.insert(self.loose.clone(), loose.clone());
            }
        }
        states.by_name.extend(looks.into_iter().map(|(name, looks)| (name, Arc::new(State::merged(looks)))));
        Ok(states)
    }
}

impl Inputs {
    /// Fails if the filter asks for a cluster that the inputs lack, and says which they have.
    pub async fn check_clusters(&self) -> Result<()> {
        if !self.filter.conditions.iter().any(|it| it.is_on("cluster")) {
            return Ok(());
        }
        let clusters = Clusters::of(self);
        // The state is read only for a name that no record has.
        let of_records = clusters.names(&States::default()).await?;
        if self.lacking(&of_records).is_none() {
            return Ok(());
        }
        let names = clusters.names(&clusters.states(None).await?).await?;
        let Some(lacking) = self.lacking(&names) else { return Ok(()) };
        let named: Vec<&str> = names.iter().flatten().map(String::as_str).collect();
        if named.is_empty() {
            bail!(
                "--where cluster={lacking} matches nothing: the inputs name no cluster; --cluster-name gives them one"
            );
        }
        bail!("--where cluster={lacking} matches no cluster; the inputs have {}", named.join(", "))
    }

    /// The first value of a `cluster=VALUE` that none of `names` has.
    fn lacking(&self, names: &BTreeSet<Name>) -> Option<&str> {
        let mut wanted = self.filter.conditions.iter().filter(|it| it.is_on("cluster") && !it.is_negated);
        wanted.find(|it| !names.iter().any(|name| it.is_among(name.as_deref().as_slice()))).map(|it| it.pattern())
    }
}
