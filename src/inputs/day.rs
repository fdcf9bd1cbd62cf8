//! The day that a time such as `--since 09:20` is on.

use anyhow::{Result, bail, ensure};
use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use logweir_pipeline::source::SourceSummary;
use logweir_queries::Inputs;

/// The one day in `zone` that `inputs` cover. `flag` and `time` are for the message if there is no such day.
pub(super) async fn of(inputs: &Inputs, zone: &TimeZone, flag: &str, time: Time) -> Result<Date> {
    among(&bounds(inputs).await?, zone, flag, time)
}

/// The same, where `times` has the first and the last time of the inputs.
pub(crate) fn among(times: &[i64], zone: &TimeZone, flag: &str, time: Time) -> Result<Date> {
    let Some((&first, &last)) = times.iter().min().zip(times.iter().max()) else {
        bail!("{flag} {time} needs a day, and there are no records to take it from");
    };
    let day = |ts: i64| Timestamp::from_nanosecond(ts.into()).map(|instant| zone.to_datetime(instant).date());
    let (first, last) = (day(first)?, day(last)?);
    ensure!(
        first == last,
        "{flag} {time} is ambiguous, since the logs run from {first} to {last}; name the day: {flag} '{last} {time}'"
    );
    Ok(first)
}

/// The first and the last time of each file that has a cluster which the filter asks for.
pub(super) async fn bounds(inputs: &Inputs) -> Result<Vec<i64>> {
    let (mut times, filter) = (Vec::new(), &inputs.filter);
    for store in &inputs.stores {
        let snapshot = store.snapshot().await?;
        let files = snapshot.files().filter(|file| {
            file.clusters.is_empty() && filter.selects_cluster(None)
                || file.clusters.iter().any(|name| filter.selects_cluster(Some(name.as_str())))
        });
        times.extend(files.flat_map(|file| [file.first_ts, file.last_ts]));
    }
    if inputs.discovery.logs.is_empty() || !filter.selects_cluster(inputs.options.cluster.as_deref()) {
        return Ok(times);
    }
    let (discovery, mut options) = (inputs.discovery.clone(), inputs.options.clone());
    options.progress = None;
    let mut sources = tokio::task::spawn_blocking(move || discovery.survey(&options)).await??;
    if !times.is_empty() || sources.iter().any(states_times) {
        sources.retain(states_times);
    }
    times.extend(sources.iter().flat_map(|source| [source.first_ts, source.last_ts]).flatten());
    Ok(times)
}

/// Text without times is dated by when its file was written or copied, which says nothing of the logs beside it.
fn states_times(source: &SourceSummary) -> bool {
    source.unparsed < source.records || source.first_ts != source.last_ts
}
