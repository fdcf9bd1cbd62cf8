//! logrus on a terminal, as k3s, RKE and crictl are pasted: `ERRO[0003] message      key=value`.

use super::{Body, logfmt};
use crate::scan::skip_blanks;
use crate::scratch::Context;
use crate::{Level, time};

pub(super) fn read<'a>(line: &'a str, cx: &mut Context<'a>) -> Option<Body<'a>> {
    let (name, rest) = line.split_at_checked(5)?;
    let level = match name {
        "TRAC[" => Level::Trace,
        "DEBU[" => Level::Debug,
        "INFO[" => Level::Info,
        "WARN[" => Level::Warn,
        "ERRO[" => Level::Error,
        "FATA[" | "PANI[" => Level::Fatal,
        _ => return None,
    };
    // Without full times, the brackets hold the seconds since the program began.
    let (time, text) = rest.split_once("] ")?;
    let stamp = time::scan::iso(time).map(|(stamp, _)| stamp);
    let mut body = Body { stamp, level: Some(level), ..Body::new("logrus", text.trim_ascii_end()) };
    if let Some((message, pairs)) = body.message.split_once("  ")
        && logfmt::collect_pairs(skip_blanks(pairs), cx).is_some()
    {
        body.message = message;
        body.fields = cx.take_fields();
    }
    Some(body)
}
