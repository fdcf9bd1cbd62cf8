//! Turns the built-in signature files into JSON, which a run reads several times faster than TOML.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use toml::de::{DeTable, DeValue};

const PROSE: [&str; 4] = ["title", "component", "cause", "check"];

/// These come first, and the other files by name. The order is that of `signatures list` and of a record's tags.
const FIRST: [&str; 10] =
    ["control-plane", "etcd", "startup", "tls", "kubelet", "runtime", "cni", "traffic", "storage", "kernel"];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=catalogue");
    let mut areas = Vec::new();
    for file in fs::read_dir("catalogue")? {
        areas.extend(file?.file_name().to_string_lossy().strip_suffix(".toml").map(str::to_owned));
    }
    areas.sort_by_cached_key(|area| (FIRST.iter().position(|it| it == area).unwrap_or(FIRST.len()), area.clone()));
    let mut code = Vec::new();
    for name in areas.into_iter().map(|area| area + ".toml") {
        let path = format!("catalogue/{name}");
        let entries = entries(&fs::read_to_string(&path)?).map_err(|why| format!("{path}: {why}"))?;
        code.push(format!("({name:?}, {entries:?})"));
    }
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("areas.rs"), format!("&[{}]", code.join(",")))?)
}

/// For each signature, the line of its id and its table, with its prose unwrapped.
fn entries(text: &str) -> Result<String, Box<dyn Error>> {
    let document = DeTable::parse(text)?.into_inner();
    let signatures = document.get("signature").and_then(|it| it.get_ref().as_array()).ok_or("it has no signature")?;
    let mut entries = Vec::new();
    for signature in signatures.iter().map(toml::Spanned::get_ref) {
        let id = signature.get("id").ok_or("a signature has no id")?;
        let mut table = signature.as_table().ok_or("a signature is no table")?.clone();
        for (_, value) in table.iter_mut().filter(|(key, _)| PROSE.contains(&key.get_ref().as_ref())) {
            if let DeValue::String(prose) = value.get_mut() {
                *prose = prose.split_whitespace().collect::<Vec<_>>().join(" ").into();
            }
        }
        entries.push(format!("[{},{}]", text[..id.span().start].lines().count(), json(&DeValue::Table(table))));
    }
    Ok(format!("[{}]", entries.join(",")))
}

/// Rust quotes printable text as JSON does. A test compares what comes of it with the files themselves.
fn json(value: &DeValue<'_>) -> String {
    match value {
        DeValue::String(text) => format!("{text:?}"),
        DeValue::Integer(number) => number.to_string(),
        DeValue::Float(number) => number.to_string(),
        DeValue::Boolean(flag) => flag.to_string(),
        DeValue::Datetime(time) => format!("\"{time}\""),
        DeValue::Array(items) => {
            format!("[{}]", items.iter().map(|it| json(it.get_ref())).collect::<Vec<_>>().join(","))
        }
        DeValue::Table(table) => {
            let members = table.iter().map(|(key, value)| format!("{:?}:{}", key.get_ref(), json(value.get_ref())));
            format!("{{{}}}", members.collect::<Vec<_>>().join(","))
        }
    }
}
