//! A program that uses every public item of the last release, d8f2d1d, with the types that it had there.
//!
//! The test is that it compiles. Add to it at each release, and take nothing away.

#![allow(dead_code, unused_variables, clippy::type_complexity, reason = "nothing here needs to run")]

macro_rules! implements {
    ($type:ty: $($bounds:tt)+) => {
        const _: fn() = || {
            fn check<T: $($bounds)+>() {}
            check::<$type>();
        };
    };
}

/// Without `..`, the type must have no other fields, since programs may build it.
macro_rules! fields {
    ($name:ident { $($rest:tt)+ }) => { fields!($name as $name { $($rest)+ }); };
    ($name:ident as $whole:ty { $($field:ident: $type:ty),+ $(, ..$($none:literal)?)? }) => {
        const _: () = {
            #[allow(clippy::extra_unused_lifetimes, clippy::needless_lifetimes, reason = "some types borrow")]
            fn check<'a>($name { $($field),+ $(, ..$($none)?)? }: $whole) {
                $(let _: $type = $field;)+
            }
        };
    };
}

#[cfg(feature = "cluster")]
mod cluster;
mod flood;
mod output;
mod parsers;
mod patterns;
mod pipeline;
mod queries;
mod questions;
mod report;
mod schema;
mod server;
mod source;
mod store;
mod tail;
