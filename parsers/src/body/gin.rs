//! Gin's access log: `[GIN] 2024/02/01 - 09:30:00 | 502 |    1.2ms |    10.0.0.9 | GET      "/api"`.

use super::{Body, status};
use crate::scan::{is_number, split_word};
use crate::scratch::Context;
use crate::time::spelled;

pub(super) fn read<'a>(line: &'a str, cx: &mut Context<'a>) -> Option<Body<'a>> {
    let mut cells = line.strip_prefix("[GIN] ")?.splitn(5, '|').map(str::trim_ascii);
    let (date, clock) = cells.next()?.split_once(" - ")?;
    let (stamp, _) = spelled::date_and_time(cx.concat(&[date, " ", clock]))?;
    let code = cells.next().filter(|code| is_number(code))?;
    let (latency, client) = (cells.next()?, cells.next()?);
    let (method, path) = split_word(cells.next()?);
    let message = cx.concat(&[method, " ", path.trim_ascii_start().trim_matches('"')]);
    cx.fields.clear();
    for (key, value) in [("client", client), ("status", code), ("latency", latency)] {
        cx.push_field(key, value);
    }
    cx.fields.extend(status::reason(code));
    let level = Some(status::level(code));
    Some(Body { stamp: Some(stamp), level, fields: cx.take_fields(), ..Body::new("access", message) })
}

#[cfg(test)]
mod tests {
    use crate::support::only;

    #[test]
    fn a_request_has_the_level_of_its_status() {
        assert_eq!(
            only(r#"[GIN] 2024/02/01 - 09:30:00 | 200 |    1.2ms |    10.0.0.9 | GET      "/api""#),
            "2024-02-01T09:30:00Z info access | GET /api | client=10.0.0.9, status=200, latency=1.2ms"
        );
    }

    #[test]
    fn a_line_without_cells_is_left_to_other_formats() {
        assert_eq!(only("[GIN] starting"), "2024-06-01T00:00:00Z - text | [GIN] starting | ");
    }
}
