//! The pages of `logweir ui`, which the server renders from `templates/`.
//!
//! An `Address` holds all that a view shows, so that it can be passed on. `frame` sends the top of a page at once and
//! its content when that is ready. The timeline, the facets, further lines and an opened line are parts, which
//! `templates/ui.js` fetches. `guard` decides who may ask.

mod address;
mod chart;
mod cluster;
mod facets;
mod follow;
mod frame;
mod guard;
mod lines;
mod problems;
mod record;
mod rows;
mod search;
mod server;
mod sql;
mod templates;
mod timeline;

pub use self::server::{Options, Server};
