//! `k8s://[CONTEXT][/NAMESPACE]`.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use crate::words::some_of;

/// A running cluster, or one of its namespaces, as a user names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target(String);

impl Target {
    pub const SCHEME: &str = "k8s://";

    /// `None` for any other kind of input.
    pub fn parse(input: &Path) -> Option<Target> {
        input.to_str()?.strip_prefix(Target::SCHEME).map(|rest| Target(rest.to_owned()))
    }

    /// The context and the namespace. A context's name may have slashes, so only the `known` ones tell where it ends.
    pub(crate) fn resolve(&self, known: &[&str], current: Option<&str>) -> Result<(String, Option<String>)> {
        let whole = self.0.as_str();
        let is_context = |name: &str| name.is_empty() || known.contains(&name);
        let parts = whole.rsplit_once('/').filter(|(context, _)| !is_context(whole) && is_context(context));
        let (context, namespace) = parts.unwrap_or((whole, ""));
        let choice = match known {
            [] => "it has no contexts".to_owned(),
            _ => format!("its contexts are {}", some_of(known, 20)),
        };
        let context = match (context, current) {
            ("", Some(current)) => current,
            ("", None) => bail!("the kubeconfig has no current context, so name one as k8s://CONTEXT; {choice}"),
            (named, _) => named,
        };
        ensure!(
            known.contains(&context),
            "the kubeconfig has no context for k8s://{context}; {choice}. A namespace alone is written k8s:///NAMESPACE"
        );
        let is_name = namespace.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        ensure!(is_name, "{namespace:?} in k8s://{whole} is not the name of a namespace");
        Ok((context.to_owned(), (!namespace.is_empty()).then(|| namespace.to_owned())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EKS: &str = "arn:aws:eks:eu-west-1:111122223333:cluster/prod";
    const OPENSHIFT: &str = "default/api-x:6443/kube:admin";

    fn resolve(rest: &str, current: Option<&str>) -> Result<(String, Option<String>)> {
        Target::parse(Path::new(&format!("k8s://{rest}"))).unwrap().resolve(&["kind", EKS, OPENSHIFT], current)
    }

    #[test]
    fn a_context_ends_where_the_kubeconfig_says() {
        for context in ["", "kind", EKS, OPENSHIFT] {
            let meant = if context.is_empty() { "kind" } else { context };
            for (rest, namespace) in [("", None), ("/", None), ("/shop", Some("shop".to_owned()))] {
                assert_eq!(resolve(&format!("{context}{rest}"), Some("kind")).unwrap(), (meant.to_owned(), namespace));
            }
        }
        assert_eq!(Target::parse(Path::new("./k8s://")), None);
    }

    #[test]
    fn a_mistake_is_named_with_what_would_do() {
        for (rest, current, expected) in [
            ("shop", Some("kind"), "no context for k8s://shop; its contexts are kind, arn:"),
            ("prod/shop", Some("kind"), "no context for k8s://prod/shop;"),
            ("", Some("deleted"), "no context for k8s://deleted;"),
            ("/shop", None, "no current context"),
            ("kind/a?b", None, "\"a?b\" in k8s://kind/a?b is not the name of a namespace"),
        ] {
            let message = resolve(rest, current).unwrap_err().to_string();
            assert!(message.contains(expected), "{message}");
        }
    }
}
