//! `logweir tail`.

use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anstyle::AnsiColor;
use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use logweir_diagnosis::Rules;
use logweir_patterns::printable;
use logweir_pipeline::ReadOptions;
use logweir_pipeline::tail::{
    self, Access, Alert, AlertOptions, AlertStatus, Limits, Options, Protocol, Secret, TlsFiles,
};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::watch;

use crate::args::ReadArgs;
use crate::{Outcome, colour, config, messages, values};

const EXAMPLES: &str = "\
Examples:
  logweir tail --store weir                         fluent-bit's forward output on 127.0.0.1:24224
  kubectl logs -f deploy/cart | logweir tail -      alerts only
  logweir tail --store weir k8s://                  a running cluster's state, Events and logs
  logweir tail --store weir /var/log/pods --older-than 30d
  logweir tail --store weir --forward 0.0.0.0:24224 --shared-key-file key \\
      --metrics 127.0.0.1:9464 --alertmanager http://127.0.0.1:9093";

const INPUTS: &str = "Listeners (ADDR is HOST:PORT, or a port on 127.0.0.1)";
const KEEPING: &str = "Storing";
const ALERTS: &str = "Alerts";
const ACCESS: &str = "Access";
const LIMITS: &str = "Limits on clients";

/// fluent-bit's default for its forward output.
const DEFAULT_FORWARD: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 24224);

/// Receive or follow logs, store them, and alert once for each problem
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Files and folders to follow, k8s://[CONTEXT][/NAMESPACE], or - for standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A folder or an s3:// URL, made if need be; without it logs only raise alerts
    #[arg(long, help_heading = KEEPING)]
    store: Option<PathBuf>,
    /// Where records are synced before they are acknowledged [default: STORE/_spool; for S3, under ~/.local/state]
    #[arg(long, value_name = "DIR", requires = "store", help_heading = KEEPING)]
    spool: Option<PathBuf>,
    /// Remove records older than this, such as 30d
    #[arg(long, value_name = "DURATION", value_parser = values::duration, requires = "store", help_heading = KEEPING)]
    older_than: Option<Duration>,
    /// Remove the oldest records when the store is larger than this, such as 50G
    #[arg(long, value_name = "SIZE", value_parser = values::size, requires = "store", help_heading = KEEPING)]
    max_size: Option<u64>,
    #[command(flatten)]
    listeners: ListenerArgs,
    #[command(flatten)]
    alerts: AlertArgs,
    #[command(flatten)]
    access: AccessArgs,
    #[command(flatten)]
    limits: ClientLimitArgs,
    #[command(flatten)]
    read: ReadArgs,
}

#[derive(clap::Args, Default)]
struct ListenerArgs {
    /// fluent-bit's and Fluentd's forward protocol [default, if there is no other input: 127.0.0.1:24224]
    #[arg(long, value_name = "ADDR", value_parser = values::address, help_heading = INPUTS)]
    forward: Vec<SocketAddr>,
    /// OTLP, Loki's push, and POSTs of JSON, MessagePack or lines
    #[arg(long, value_name = "ADDR", value_parser = values::address, help_heading = INPUTS)]
    http: Vec<SocketAddr>,
    /// A stream of JSON, MessagePack or lines
    #[arg(long, value_name = "ADDR", value_parser = values::address, help_heading = INPUTS)]
    tcp: Vec<SocketAddr>,
    /// Syslog over TCP and UDP
    #[arg(long, value_name = "ADDR", value_parser = values::address, help_heading = INPUTS)]
    syslog: Vec<SocketAddr>,
    /// Serve /metrics, /healthz and /readyz
    #[arg(long, value_name = "ADDR", value_parser = values::address, help_heading = INPUTS)]
    metrics: Vec<SocketAddr>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    #[value(alias = "json")]
    Jsonl,
}

#[derive(clap::Args)]
struct AlertArgs {
    /// How alerts are printed
    #[arg(long, value_enum, default_value = "text", help_heading = ALERTS)]
    format: Format,
    /// POST each alert as JSON; may be repeated
    #[arg(long, value_name = "URL", env = "LOGWEIR_WEBHOOK", hide_env_values = true, help_heading = ALERTS)]
    webhook: Vec<String>,
    /// A file of webhook URLs, one a line, for those that hold a secret
    #[arg(long, value_name = "FILE", help_heading = ALERTS)]
    webhook_file: Option<PathBuf>,
    /// An Alertmanager's base URL; name each member of a cluster, by repeating the flag or with commas between them
    #[arg(long, value_name = "URL", env = "LOGWEIR_ALERTMANAGER", hide_env_values = true, help_heading = ALERTS)]
    alertmanager: Vec<String>,
    /// How long a problem must be silent to be over [default: 3m]
    #[arg(long, value_name = "DURATION", value_parser = time_limit, help_heading = ALERTS)]
    resolve_after: Option<Duration>,
    /// How often Alertmanager is told of the open alerts again [default: 1m]
    #[arg(long, value_name = "DURATION", value_parser = time_limit, help_heading = ALERTS)]
    resend_every: Option<Duration>,
}

#[derive(clap::Args)]
struct AccessArgs {
    /// A file that holds forward's Shared_Key [default: $LOGWEIR_SHARED_KEY, else none]
    #[arg(long, value_name = "FILE", help_heading = ACCESS)]
    shared_key_file: Option<PathBuf>,
    /// A file of USER:PASSWORD lines, for forward's Username and Password [default: $LOGWEIR_USERS, else none]
    #[arg(long, value_name = "FILE", help_heading = ACCESS)]
    users_file: Option<PathBuf>,
    /// A file that holds HTTP's bearer token [default: $LOGWEIR_TOKEN, else none]
    #[arg(long, value_name = "FILE", help_heading = ACCESS)]
    token_file: Option<PathBuf>,
    /// The certificate chain, as PEM; every sender must then use TLS, and syslog takes no UDP
    #[arg(long, value_name = "FILE", requires = "tls_key", help_heading = ACCESS)]
    tls_cert: Option<PathBuf>,
    /// The certificate's key, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert", help_heading = ACCESS)]
    tls_key: Option<PathBuf>,
    /// Accept only senders with a certificate from these authorities, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert", help_heading = ACCESS)]
    tls_client_ca: Option<PathBuf>,
    /// Let these listeners be reached beyond loopback by anyone
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = protocol(), help_heading = ACCESS)]
    allow_unauthenticated: Vec<Protocol>,
}

#[derive(clap::Args)]
struct ClientLimitArgs {
    /// One message or request, as it is sent [default: 16MiB]
    #[arg(long, value_name = "SIZE", value_parser = size_limit, help_heading = LIMITS)]
    max_message_size: Option<usize>,
    /// The same, unpacked [default: twice --max-message-size]
    #[arg(long, value_name = "SIZE", value_parser = size_limit, help_heading = LIMITS)]
    max_unpacked_size: Option<usize>,
    /// Open connections [default: 2048]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), help_heading = LIMITS)]
    max_connections: Option<u32>,
    /// Silence between messages [default: 10m]
    #[arg(long, value_name = "DURATION", value_parser = time_limit, help_heading = LIMITS)]
    idle_timeout: Option<Duration>,
    /// Silence within a message; a whole one may take four times as long [default: 15s]
    #[arg(long, value_name = "DURATION", value_parser = time_limit, help_heading = LIMITS)]
    stall_timeout: Option<Duration>,
}

pub(crate) async fn run(args: Args) -> Result<Outcome> {
    // First, since until then the signal ends the process.
    let hang_ups = signal(SignalKind::hangup())?;
    let mut options = Options::new(args.read.options()?);
    options.read.rules.unknown_ids(&options.read.catalogue).iter().for_each(messages::warning);
    options.read.rules.file.iter().for_each(|file| note(&format!("using the rules of {}", printable(file))));
    let (reloaded, reloads) = watch::channel(options.read.clone());
    options.reloads = Some(reloads);
    tokio::spawn(reload(hang_ups, args.read.clone(), reloaded));
    options.listeners = args.listeners.chosen(!args.paths.is_empty());
    options.access = args.access.load()?;
    options.limits = args.limits.chosen();
    options.alerts = args.alerts.load()?;
    (options.retention.older_than, options.retention.max_bytes) = (args.older_than, args.max_size);
    (options.store, options.spool, options.paths) = (args.store, args.spool, args.paths);
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let stop = async {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    };
    tail::run(options, Console { format: args.alerts.format }, stop).await?;
    Ok(Outcome::Done)
}

/// Reads the rules file and the signatures again at each SIGHUP. If anything is wrong with them, the old ones stay.
async fn reload(mut hang_ups: Signal, args: ReadArgs, reloaded: watch::Sender<ReadOptions>) {
    while hang_ups.recv().await.is_some() {
        let rules = match &args.catalogue {
            flags if flags.no_config => Ok(Arc::default()),
            flags => config::read(flags.config.as_deref()),
        };
        match rules.and_then(|rules| args.options_with(rules)) {
            Ok(read) => {
                read.rules.unknown_ids(&read.catalogue).iter().for_each(messages::warning);
                let values = |rules: &Rules| -> Vec<_> {
                    rules.defaults.iter().map(|(name, it)| (name.clone(), it.value.clone())).collect()
                };
                if values(&read.rules) != values(&config::rules()) {
                    messages::warning("the new [defaults] hold from the next start");
                }
                let rules = read.rules.file.as_ref().map(|file| format!(" and the rules of {}", printable(file)));
                let text = format!("reloaded {} signatures{}", read.catalogue.len(), rules.unwrap_or_default());
                reloaded.send_replace(read);
                note(&text);
            }
            Err(error) => messages::warning(format_args!("{error:#}; the old rules and signatures stay")),
        }
    }
}

/// In one write, so that whoever waits for a port never reads half of it.
fn note(text: &str) {
    let _ = io::stderr().write_all(format!("{text}\n").as_bytes());
}

impl ListenerArgs {
    fn chosen(self, has_paths: bool) -> Vec<(Protocol, SocketAddr)> {
        let ListenerArgs { mut forward, http, tcp, syslog, metrics } = self;
        if !has_paths && [&forward, &http, &tcp, &syslog].iter().all(|addresses| addresses.is_empty()) {
            forward.push(DEFAULT_FORWARD);
        }
        let all = [
            (Protocol::Forward, forward),
            (Protocol::Http, http),
            (Protocol::Tcp, tcp),
            (Protocol::Syslog, syslog),
            (Protocol::Metrics, metrics),
        ];
        all.into_iter().flat_map(|(protocol, addresses)| addresses.into_iter().map(move |at| (protocol, at))).collect()
    }
}

impl AlertArgs {
    fn load(&self) -> Result<AlertOptions> {
        let listed = self.webhook_file.as_deref().map(read_secret).transpose()?.unwrap_or_default();
        let webhooks = self.webhook.iter().map(String::as_str).chain(listed.split_whitespace());
        let mut options = AlertOptions::default();
        // The message leaves out the URL, which may hold a secret.
        options.webhooks = webhooks.map(str::parse).collect::<Result<_, _>>().context("a webhook's URL is invalid")?;
        // A password may hold a comma.
        let listed = self.alertmanager.join(" ").replace(", ", " ").replace(",http", " http");
        let managers = listed.split_whitespace().map(str::parse);
        options.alertmanagers = managers.collect::<Result<_, _>>().context("an Alertmanager's URL is invalid")?;
        options.resolve_after = self.resolve_after.unwrap_or(options.resolve_after);
        options.resend_every = self.resend_every.unwrap_or(options.resend_every);
        Ok(options)
    }
}

impl AccessArgs {
    fn load(self) -> Result<Access> {
        let mut access = Access::default();
        access.shared_key = secret(self.shared_key_file.as_deref(), "LOGWEIR_SHARED_KEY")?.map(Secret::new);
        access.token = secret(self.token_file.as_deref(), "LOGWEIR_TOKEN")?.map(Secret::new);
        let users = secret(self.users_file.as_deref(), "LOGWEIR_USERS")?.unwrap_or_default();
        for (index, line) in users.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
            let user = line.split_once(':').filter(|(name, password)| !name.is_empty() && !password.is_empty());
            let (name, password) =
                user.with_context(|| format!("line {} of the users is not USER:PASSWORD", index + 1))?;
            access.users.push((name.to_owned(), Secret::new(password)));
        }
        let client_ca = self.tls_client_ca;
        access.tls = self.tls_cert.zip(self.tls_key).map(|(certificate, key)| TlsFiles { certificate, key, client_ca });
        access.unauthenticated = self.allow_unauthenticated;
        Ok(access)
    }
}

/// An empty secret is an error: taking it for none would open the door that it was meant to close.
fn secret(file: Option<&Path>, variable: &str) -> Result<Option<String>> {
    if let Some(file) = file {
        return read_secret(file).map(Some);
    }
    let Some(value) = std::env::var_os(variable) else { return Ok(None) };
    let text = value.to_str().with_context(|| format!("${variable} is not UTF-8"))?.trim();
    ensure!(!text.is_empty(), "${variable} is empty");
    Ok(Some(text.to_owned()))
}

fn read_secret(file: &Path) -> Result<String> {
    let text = std::fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
    let text = text.trim_start_matches('\u{feff}').trim();
    ensure!(!text.is_empty(), "{} is empty", file.display());
    Ok(text.to_owned())
}

impl ClientLimitArgs {
    fn chosen(&self) -> Limits {
        let mut limits = Limits::default();
        limits.message_bytes = self.max_message_size.unwrap_or(limits.message_bytes);
        limits.unpacked_bytes = self.max_unpacked_size.unwrap_or(2 * limits.message_bytes);
        limits.connections = self.max_connections.map_or(limits.connections, |count| count as usize);
        limits.idle = self.idle_timeout.unwrap_or(limits.idle);
        limits.stall = self.stall_timeout.unwrap_or(limits.stall);
        limits
    }
}

/// The upper end keeps a record, with its escapes, within what an Arrow column holds.
fn size_limit(text: &str) -> Result<usize, String> {
    let size = usize::try_from(values::size(text)?).ok().filter(|size| (1 << 10..=128 << 20).contains(size));
    size.ok_or_else(|| "expected a size from 1KiB to 128MiB".to_owned())
}

fn time_limit(text: &str) -> Result<Duration, String> {
    let time = Some(values::duration(text)?).filter(|time| *time <= Duration::from_secs(365 * 86_400));
    time.ok_or_else(|| "expected at most 365d".to_owned())
}

fn protocol() -> impl TypedValueParser<Value = Protocol> {
    let by_name = |name: String| Protocol::ALL.into_iter().find(|one| one.as_str() == name).ok_or("no such listener");
    PossibleValuesParser::new(Protocol::ALL.map(Protocol::as_str)).try_map(by_name)
}

struct Console {
    format: Format,
}

impl tail::Console for Console {
    fn listening(&self, protocol: Protocol, address: SocketAddr) {
        self.note(&format!("listening {protocol} {address}"));
    }

    fn note(&self, text: &str) {
        note(text);
    }

    fn warning(&self, text: &str) {
        messages::warning(text);
    }

    fn alert(&self, alert: &Alert) -> io::Result<()> {
        let text = match self.format {
            Format::Jsonl => serde_json::to_string(alert)?,
            Format::Text if colour::has_colour(&io::stdout()) => {
                let colour = if alert.status == AlertStatus::Resolved { AnsiColor::Green } else { AnsiColor::Red };
                let style = colour.on_default().bold();
                format!("{style}{}\n", alert.to_string().replacen('\n', &format!("{style:#}\n"), 1))
            }
            Format::Text => format!("{alert}\n"),
        };
        let mut stdout = io::stdout().lock();
        stdout.write_all(format!("{text}\n").as_bytes()).and_then(|()| stdout.flush())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forward_on_loopback_is_the_input_when_no_other_is_given() {
        let (default, other) = ("127.0.0.1:24224".parse().unwrap(), "127.0.0.1:1".parse().unwrap());
        let with_metrics = ListenerArgs { metrics: vec![other], ..ListenerArgs::default() };
        assert_eq!(with_metrics.chosen(false), [(Protocol::Forward, default), (Protocol::Metrics, other)]);
        let with_http = ListenerArgs { http: vec![other], ..ListenerArgs::default() };
        assert_eq!(with_http.chosen(false), [(Protocol::Http, other)]);
        assert_eq!(ListenerArgs::default().chosen(true), []);
    }
}
