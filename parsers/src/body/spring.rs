//! Spring Boot: `2024-02-01T09:30:00.123Z ERROR 1 --- [shop] [exec-1] c.a.OrderService   : text`.

use nom::bytes::complete::{is_not, tag};
use nom::character::complete::{alpha1, space1, u32 as number};
use nom::multi::many1_count;
use nom::sequence::{delimited, preceded, terminated};

use super::Body;
use crate::scan::{self, after_space};
use crate::scratch::Context;
use crate::{Level, time};

pub(super) fn read<'a>(line: &'a str, _: &mut Context<'a>) -> Option<Body<'a>> {
    let (stamp, rest) = time::scan::iso(line)?;
    let header = (
        preceded(space1, alpha1),
        delimited(space1, number, tag(" --- ")),
        many1_count(delimited(tag("["), is_not("]"), tag("] "))),
        terminated(is_not(" "), (space1, tag(":"))),
    );
    let ((level, pid, _threads, logger), rest) = scan::read(header, rest)?;
    Some(Body {
        takes_prose: true,
        stamp: Some(stamp),
        level: Some(Level::from_name(level)?),
        pid: Some(pid),
        logger: Some(logger),
        ..Body::new("spring", after_space(rest)?)
    })
}
