//! `in_cidr(address, range)`: whether an address, with or without a port, or a smaller range lies within a range.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use datafusion::arrow::array::BooleanArray;
use datafusion::arrow::datatypes::DataType;
use datafusion::common::exec_datafusion_err;
use datafusion::error::Result;
use datafusion::logical_expr::ScalarUDF;
use ipnet::IpNet;

use super::text_function;

pub(super) fn in_cidr() -> ScalarUDF {
    text_function("in_cidr", DataType::Boolean, |[addresses, ranges]| {
        let answers = addresses.iter().zip(ranges).map(|pair| match pair {
            (Some(address), Some(range)) => contains(range, address),
            _ => Ok(None),
        });
        Ok(Arc::new(answers.collect::<Result<BooleanArray>>()?))
    })
}

/// A log holds all sorts of things where an address is expected, so that is null; a bad range is the query's mistake.
fn contains(range: &str, address: &str) -> Result<Option<bool>> {
    let range = network(range).ok_or_else(|| exec_datafusion_err!("{range:?} is not a range such as 10.244.0.0/16"))?;
    Ok(network(address).map(|address| range.contains(&address)))
}

fn network(text: &str) -> Option<IpNet> {
    let address = text.parse::<IpAddr>().or_else(|_| text.parse::<SocketAddr>().map(|socket| socket.ip()));
    address.map(|address| IpNet::from(address.to_canonical())).or_else(|_| text.parse()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_addresses_as_logs_write_them() {
        for (address, range, expected) in [
            ("10.244.3.7", "10.244.0.0/16", Some(true)),
            ("10.245.3.7:6443", "10.244.0.0/16", Some(false)),
            ("10.244.3.0/24", "10.244.0.0/16", Some(true)),
            ("10.0.0.0/8", "10.244.0.0/16", Some(false)),
            ("::ffff:10.244.3.7", "10.244.0.0/16", Some(true)),
            ("[fd00::5]:2379", "fd00::/64", Some(true)),
            ("fd00::5", "10.244.0.0/16", Some(false)),
            ("localhost", "127.0.0.0/8", None),
        ] {
            assert_eq!(contains(range, address).unwrap(), expected, "{address} in {range}");
        }
        assert!(contains("10.0.0.0/33", "10.0.0.1").is_err());
    }
}
