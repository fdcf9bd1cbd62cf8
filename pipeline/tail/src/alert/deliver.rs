//! Sends alerts to webhooks and Alertmanagers until they have taken them. Each receiver has a task of its own.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use jiff::Timestamp;
use reqwest::{Client, StatusCode, header, redirect};
use serde_json::Value;
use url::{Host, Url};
use xxhash_rust::xxh3::xxh3_64;

use super::{Alert, AlertStatus, Alerts, Changes, payload};
use crate::AlertOptions;

const REQUEST_TIME: Duration = Duration::from_secs(10);
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

#[derive(Clone, Copy)]
enum Kind {
    Webhook,
    Alertmanager { resend_every: Duration },
}

pub(super) struct Target {
    /// Names its outbox. The URL may hold a secret, and is neither saved nor shown.
    pub(super) key: String,
    kind: Kind,
    url: Url,
    client: Client,
}

impl Target {
    pub(super) fn all(options: &AlertOptions) -> Result<Vec<Target>> {
        let manager = Kind::Alertmanager { resend_every: options.resend_every };
        let webhooks = options.webhooks.iter().map(|url| Target::new(Kind::Webhook, url.clone()));
        let managers = options.alertmanagers.iter().map(|url| Target::new(manager, alerts_endpoint(url)));
        let mut targets = webhooks.chain(managers).collect::<Result<Vec<_>>>()?;
        targets.sort_by(|a, b| a.key.cmp(&b.key));
        targets.dedup_by(|a, b| a.key == b.key);
        Ok(targets)
    }

    fn new(kind: Kind, url: Url) -> Result<Target> {
        ensure!(matches!(url.scheme(), "http" | "https"), "a receiver of alerts needs an http:// or https:// URL");
        let is_local = match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        let agent = concat!("logweir/", env!("CARGO_PKG_VERSION"));
        // A redirect would turn the POST into a GET, and its success would lose the alert.
        let builder = Client::builder().timeout(REQUEST_TIME).redirect(redirect::Policy::none()).user_agent(agent);
        let client = if is_local { builder.no_proxy() } else { builder }.build().context("cannot set up HTTP")?;
        Ok(Target { key: format!("{:016x}", xxh3_64(url.as_str().as_bytes())), kind, url, client })
    }

    /// What belongs in its outbox. Alertmanager gets the open alerts with every request anyway.
    pub(super) fn wanted(&self, changes: &Changes) -> Vec<Alert> {
        let ended = changes.told.iter().filter(|alert| alert.status == AlertStatus::Resolved);
        match self.kind {
            Kind::Webhook => changes.told.clone(),
            Kind::Alertmanager { .. } => changes.relabelled.iter().chain(ended).cloned().collect(),
        }
    }

    fn name(&self) -> &'static str {
        match self.kind {
            Kind::Webhook => "webhook",
            Kind::Alertmanager { .. } => "alertmanager",
        }
    }

    /// The next request, and the alerts of the outbox that it settles.
    async fn next(&self, alerts: &Alerts) -> Option<(Value, Vec<Alert>)> {
        let state = alerts.state.lock().await;
        let outbox = state.outboxes.get(&self.key).into_iter().flatten();
        let Kind::Alertmanager { resend_every } = self.kind else {
            return outbox.map(|alert| (payload::webhook(alert), vec![alert.clone()])).next();
        };
        let (ended, open): (Vec<_>, _) = (outbox.cloned().collect(), state.tracker.open());
        let now = Timestamp::now();
        let body: Vec<_> =
            ended.iter().chain(&open).map(|alert| payload::alertmanager(alert, now, resend_every * 4)).collect();
        (!body.is_empty()).then(|| (body.into(), ended))
    }

    /// Sends all that is due. An error is worth trying again.
    async fn flush(&self, alerts: &Arc<Alerts>) -> Result<()> {
        let place = format!("the {} at {}", self.name(), self.url.origin().ascii_serialization());
        while let Some((body, settled)) = self.next(alerts).await {
            let request = self.client.post(self.url.clone()).header(header::CONTENT_TYPE, "application/json");
            let response = request.body(body.to_string()).send().await.map_err(reqwest::Error::without_url);
            let status = response.with_context(|| format!("cannot reach {place}; trying again"))?.status();
            // These are about the alert itself, which would hold up all behind it for ever.
            if [StatusCode::BAD_REQUEST, StatusCode::PAYLOAD_TOO_LARGE, StatusCode::UNPROCESSABLE_ENTITY]
                .contains(&status)
            {
                alerts.monitor.metrics.dropped_alerts.inc_by(settled.len() as u64);
                alerts.monitor.failed(self.name(), &anyhow!("{place} refused an alert with {status}"));
            } else {
                ensure!(status.is_success(), "{place} answered {status}; trying again");
            }
            self.settle(alerts, settled).await;
            if matches!(self.kind, Kind::Alertmanager { .. }) {
                break;
            }
        }
        Ok(())
    }

    async fn settle(&self, alerts: &Arc<Alerts>, settled: Vec<Alert>) {
        if settled.is_empty() {
            return;
        }
        let (key, alerts) = (self.key.clone(), alerts.clone());
        let remove = move || {
            let mut state = alerts.state.blocking_lock();
            state.outboxes.entry(key).or_default().retain(|alert| !settled.contains(alert));
            alerts.save(&mut state);
        };
        // It cannot fail, and is cancelled only when the process ends.
        let _ = tokio::task::spawn_blocking(remove).await;
    }
}

fn alerts_endpoint(base: &Url) -> Url {
    const PATH: &str = "/api/v2/alerts";
    let mut url = base.clone();
    url.set_path(&format!("{}{PATH}", base.path().trim_end_matches('/').trim_end_matches(PATH)));
    url
}

/// Serves one of `alerts.targets` until the run finishes and nothing is due.
pub(super) async fn serve(alerts: Arc<Alerts>, index: usize) {
    let (target, mut news, mut pause) = (&alerts.targets[index], alerts.news.subscribe(), FIRST_PAUSE);
    let rest = match target.kind {
        Kind::Webhook => Duration::MAX,
        Kind::Alertmanager { resend_every } => resend_every,
    };
    loop {
        let is_last = alerts.finishing.is_cancelled();
        news.mark_unchanged();
        if let Err(error) = target.flush(&alerts).await {
            alerts.monitor.failed(target.name(), &error);
            tokio::time::sleep(pause.min(rest)).await;
            pause = LONGEST_PAUSE.min(pause * 2);
            continue;
        }
        if is_last {
            return;
        }
        pause = FIRST_PAUSE;
        alerts.finishing.run_until_cancelled(tokio::time::timeout(rest, news.changed())).await;
    }
}
