//! Who may ask. Any web site can send a browser to loopback, by a link, a script, or a name that it points there.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;

use anyhow::{Result, ensure};
use axum::extract::{Request, State};
use axum::http::header::{self, HeaderMap, HeaderName, HeaderValue};
use axum::http::uri::Authority;
use axum::http::{StatusCode, Uri};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use subtle::ConstantTimeEq;
use url::form_urlencoded;

const HEADERS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self'; connect-src 'self'; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::CACHE_CONTROL, "private, no-cache"),
];

pub(super) struct Guard {
    address: SocketAddr,
    token: Option<String>,
    is_token_new: bool,
    hosts: Vec<String>,
}

impl Guard {
    pub(super) fn new(address: SocketAddr, token: Option<String>, hosts: Vec<String>) -> Result<Guard> {
        ensure!(token.as_ref().is_none_or(|token| !token.is_empty()), "the token is empty");
        let is_token_new = token.is_none() && !address.ip().is_loopback();
        let token = token.or_else(|| is_token_new.then(|| uuid::Uuid::new_v4().simple().to_string()));
        Ok(Guard { address, token, is_token_new, hosts })
    }

    pub(super) fn url(&self) -> String {
        let ip = Some(self.address.ip()).filter(|ip| !ip.is_unspecified()).unwrap_or(Ipv4Addr::LOCALHOST.into());
        let token = self.token.as_ref().filter(|_| self.is_token_new).map(|token| format!("?token={token}"));
        format!("http://{}/{}", SocketAddr::new(ip, self.address.port()), token.unwrap_or_default())
    }

    /// The answer for a request that may not go on.
    fn intercept(&self, uri: &Uri, headers: &HeaderMap) -> Option<Response> {
        let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let refuse = |status: StatusCode, reason: &str| Some((status, format!("{reason}\n")).into_response());
        let host = text("host").unwrap_or_default();
        if !self.is_own(host) {
            return refuse(StatusCode::FORBIDDEN, "logweir does not answer under this name; --allow-host NAME lets it");
        }
        let is_foreign = text("origin").is_some_and(|origin| origin.split_once("://").map(|it| it.1) != Some(host));
        let is_embedded = matches!(text("sec-fetch-site"), Some("cross-site" | "same-site"))
            && text("sec-fetch-dest") != Some("document");
        if is_foreign || is_embedded {
            return refuse(StatusCode::FORBIDDEN, "logweir does not answer the pages of other sites");
        }
        let token = self.token.as_ref()?;
        let is_same = |given: &str, own: &str| bool::from(given.as_bytes().ct_eq(own.as_bytes()));
        let cookie = form_urlencoded::Serializer::new(String::new())
            .append_pair(&format!("logweir-{}", self.address.port()), token)
            .finish();
        let (given, rest): (Vec<_>, Vec<_>) =
            form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()).partition(|(key, _)| key == "token");
        if given.iter().any(|(_, given)| is_same(given, token)) {
            // The address that is shown, and passed on, is without it.
            let rest = form_urlencoded::Serializer::new(String::new()).extend_pairs(rest).finish();
            let target = format!("/{}?{rest}", uri.path().trim_start_matches(['/', '\\']));
            let cookie = [(header::SET_COOKIE, format!("{cookie}; Path=/; HttpOnly; SameSite=Lax"))];
            return Some((cookie, Redirect::to(target.trim_end_matches('?'))).into_response());
        }
        let has_cookie = text("cookie").is_some_and(|all| all.split(';').any(|given| is_same(given.trim(), &cookie)));
        let has_header =
            text("authorization").and_then(|it| it.strip_prefix("Bearer ")).is_some_and(|given| is_same(given, token));
        if has_cookie || has_header {
            return None;
        }
        refuse(
            StatusCode::UNAUTHORIZED,
            "logweir needs its token: add ?token=TOKEN to the address, once for each browser",
        )
    }

    /// The port may be any, as at the end of a tunnel.
    fn is_own(&self, host: &str) -> bool {
        let Ok(authority) = host.parse::<Authority>() else { return false };
        let name = authority.host().trim_matches(['[', ']']);
        let is_own_address =
            name.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback() || !self.address.ip().is_loopback());
        is_own_address
            || self.hosts.iter().map(String::as_str).chain(["localhost"]).any(|own| own.eq_ignore_ascii_case(name))
    }
}

pub(super) async fn admit(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let mut response = match guard.intercept(request.uri(), request.headers()) {
        Some(answer) => answer,
        None => next.run(request).await,
    };
    response.headers_mut().extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

#[cfg(test)]
mod tests {
    use super::*;

    fn status(guard: &Guard, uri: &str, headers: &[(&'static str, &str)]) -> u16 {
        let headers =
            headers.iter().map(|(name, value)| (HeaderName::from_static(name), value.parse().unwrap())).collect();
        guard.intercept(&uri.parse().unwrap(), &headers).map_or(200, |answer| answer.status().as_u16())
    }

    #[test]
    fn beyond_loopback_a_token_is_made_and_every_request_needs_it() {
        let guard = Guard::new("192.0.2.1:80".parse().unwrap(), None, vec!["bastion".into()]).unwrap();
        let url = guard.url();
        let (token, host) = (url.split_once("?token=").unwrap().1, ("host", "192.0.2.1"));
        assert_eq!(status(&guard, "/", &[host]), 401);
        assert_eq!(status(&guard, "/ui.js?token=guess", &[host]), 401);
        assert_eq!(status(&guard, &format!("/?token={token}"), &[host]), 303);
        let cookie = format!("other=1; logweir-80={token}");
        assert_eq!(status(&guard, "/", &[("host", "Bastion:8080"), ("cookie", &cookie)]), 200);
        assert_eq!(status(&guard, "/", &[("host", "other.example"), ("cookie", &cookie)]), 403);
        assert_eq!(status(&guard, "/", &[host, ("authorization", &format!("Bearer {token}"))]), 200);
    }
}
