//! `logweir show`.

use std::io::Write;

use anyhow::{Context, Result, ensure};
use logweir_diagnosis::phrases::count;
use logweir_queries::investigation::{Around, Investigation, Order};
use logweir_queries::output::Format;
use logweir_queries::questions::{Places, Printer, Selection, Show};

use super::diagnosing::BaselineArgs;
use super::question::{Opened, QuestionArgs};
use crate::headings::CHOOSING;
use crate::inputs::day;
use crate::pager::Pager;
use crate::values::{self, Moment};
use crate::{Outcome, messages, terminal};

const EXAMPLES: &str = "\
Examples:
  logweir show must-gather.tgz --finding 1 --limit 20      the lines of the report's first problem
  logweir show must-gather.tgz --around etcd/0.log:812     what was logged before and after one line
  logweir show must-gather.tgz --about worker-2            a node's state, Events and logs in one time order
  logweir show weir --pod cart --regex 'took [0-9]+s' --exclude healthz
  logweir show weir --level error --follow                 as tail or ingest add to the store";

/// The records on either side for --around, and the last ones before --follow, unless a number is given.
const USUAL_COUNT: u32 = 10;

/// Print records as they were written, from all sources in time order
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Those of a finding, by its number (2, 2.1) or its id in the report on the same inputs and flags
    #[arg(long, value_name = "N|ID", help_heading = CHOOSING)]
    finding: Option<String>,
    /// All about an object, such as worker-2, shop/cart or svc/cart: its state, Events and logs, and what names it
    #[arg(long, value_name = "NAME", help_heading = CHOOSING)]
    about: Option<String>,
    /// Those around a line of a log, named by the end of its path or by its pod, or of all logs around a time
    #[arg(long, value_name = "FILE:LINE|TIME", value_parser = place, conflicts_with = "follow", help_heading = CHOOSING)]
    around: Option<Place>,
    /// Also the N records before and after each, from the same source [default: 0, and 10 with --around]
    #[arg(short = 'C', long, value_name = "N", conflicts_with = "follow")]
    context: Option<u32>,
    /// Only the first N that match; with --follow, begin with the last N [default: all; 10 with --follow but no --since]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    limit: Option<u32>,
    /// Go on with the records that are added to a store
    #[arg(short, long, conflicts_with_all = ["show_sql", "output"])]
    follow: bool,
    /// Put file:line: before each record
    #[arg(short = 'H', long)]
    with_filename: bool,
    /// Put the pod or program and the line before each record [default on a terminal]
    #[arg(long, conflicts_with = "with_filename")]
    prefix: bool,
    /// Leave control characters as they are, unless the output is a terminal
    #[arg(long)]
    verbatim: bool,
    /// Do not send long output on a terminal through $LOGWEIR_PAGER, $PAGER or less
    #[arg(long)]
    no_pager: bool,
    #[command(flatten)]
    baseline: BaselineArgs,
    #[command(flatten)]
    question: QuestionArgs,
}

#[derive(Clone)]
enum Place {
    Line(Around),
    Time(Moment),
}

fn place(text: &str) -> Result<Place, String> {
    values::moment(text)
        .map(Place::Time)
        .or_else(|times| Around::line(text).map(Place::Line).ok_or(format!("FILE:LINE, or else {times}")))
}

pub(crate) async fn run(args: Args) -> Result<Outcome> {
    ensure!(
        args.baseline.baseline.is_empty() || args.finding.is_some(),
        "--baseline only tells which report --finding refers to"
    );
    let Opened { investigation, mut selection, outcome } = args.question.open(&args.baseline).await?;
    args.narrow(&investigation, &mut selection).await?;
    if args.follow {
        return args.follow(&investigation, selection).await;
    }
    let is_cut = match args.limit {
        Some(limit) => investigation.keep_first(&mut selection, Order::OldestFirst, limit as usize).await?,
        None => false,
    };
    let (show, session) = (args.show(selection)?, investigation.session());
    let is_paged = args.question.is_text() && args.question.output.file().is_none() && !args.no_pager;
    match is_paged.then(Pager::start).flatten() {
        Some((pager, mut out)) => {
            let has_any = show.print(session, &mut out).await.and_then(|has_any| Ok(out.flush().map(|()| has_any)?));
            drop((out, pager));
            if !has_any? {
                args.question.explain_nothing(session)?;
            }
        }
        None => args.question.answer(session, show.query(), async |out| show.print(session, out).await).await?,
    }
    if let Some(limit) = args.limit.filter(|_| is_cut) {
        messages::note(format_args!("more match than the {} that --limit asks for", count(limit.into(), "record")));
    }
    Ok(outcome)
}

impl Args {
    async fn narrow(&self, investigation: &Investigation, selection: &mut Selection) -> Result<()> {
        if let Some(name) = &self.about {
            let overview = investigation.overview().await?;
            let objects = overview.keep_to_object(selection, name)?;
            messages::note(format_args!(
                "all about {}",
                objects.iter().map(|it| it.id().to_string()).collect::<Vec<_>>().join(", ")
            ));
        }
        if let Some(name) = &self.finding {
            let overview = investigation.overview().await?;
            let (finding, label) = overview.finding(name)?;
            overview.keep_to_finding(selection, finding);
            messages::note(format_args!("the lines of {}: {}", label.as_ref().unwrap_or(&finding.id), finding.title));
            for store in investigation.session().stale_stores().await? {
                messages::warning(format_args!("some may be missing until `logweir store retag {store}` has run"));
            }
        }
        let around = match &self.around {
            Some(Place::Line(line)) => line.clone(),
            Some(Place::Time(moment)) => {
                let zone = self.question.input.zone();
                let day = match moment {
                    Moment::TimeOfDay(time) => {
                        Some(day::among(&investigation.span().await?, &zone, "--around", *time)?)
                    }
                    _ => None,
                };
                Around::Time(moment.nanoseconds(&zone, day).context("--around needs a day")?)
            }
            None => return Ok(()),
        };
        investigation.keep_around(selection, &around, self.context.unwrap_or(USUAL_COUNT) as usize).await
    }

    fn show(&self, selection: Selection) -> Result<Show> {
        let (style, mut show) = (self.question.output.style()?, Show::new(selection));
        show.context = self.context.filter(|_| self.around.is_none()).unwrap_or(0);
        show.colour = style.colour;
        show.brief_events = !self.verbatim && (self.finding.is_some() || self.about.is_some());
        show.verbatim = self.verbatim && style.width.is_none();
        show.places = match (self.with_filename, self.prefix || style.width.is_some()) {
            (true, _) => Places::Prefixes,
            (false, true) => Places::Writers,
            (false, false) => Places::Nowhere,
        };
        Ok(show)
    }

    /// It ends only by a signal or an error.
    async fn follow(&self, investigation: &Investigation, selection: Selection) -> Result<Outcome> {
        ensure!(
            investigation.may_grow(),
            "--follow needs a store; `logweir tail --store STORE PATH...` fills one from files"
        );
        let output = &self.question.output;
        ensure!(
            output.format().is_none_or(|format| format == Format::Jsonl),
            "--follow writes text or jsonl, which need no end"
        );
        let ((mut now, mut growth), mut last) = (investigation.follow().await?, selection.clone());
        if let Some(count) = self.limit.or(selection.filter.since.is_none().then_some(USUAL_COUNT)) {
            now.keep_first(&mut last, Order::NewestFirst, count as usize).await?;
        }
        let (mut show, mut out) = (self.show(last)?, terminal::output(None)?);
        let mut printer = Printer::default();
        loop {
            match output.format() {
                Some(_) => output.write(show.query().run(now.session()).await?).await?,
                None => printer.print(&show, now.session(), &mut out).await?,
            }
            out.flush()?;
            (now, show.selection) = (growth.next().await?, selection.without_state());
        }
    }
}
