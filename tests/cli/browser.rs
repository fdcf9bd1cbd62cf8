//! Headless Chromium, driven through the DevTools protocol on a pipe.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::process::eventually;

/// Chromium takes its commands on descriptors 3 and 4. It refuses to run as root with its sandbox.
const LAUNCH: &str = r#"[ "$(id -u)" = 0 ] && set -- "$@" --no-sandbox
exec "${CHROMIUM:-chromium}" --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync --host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' --no-proxy-server --remote-debugging-pipe "$@" \
    3<&0 4>&1 </dev/null >/dev/null 2>&1"#;

pub(crate) struct Browser {
    process: Child,
    answers: BufReader<ChildStdout>,
    session: Value,
    events: Vec<Value>,
}

impl Browser {
    pub(crate) fn open(address: &str, profile: &str) -> Browser {
        let mut command = Command::new("sh");
        command.args(["-c", LAUNCH, "sh", &format!("--user-data-dir={profile}")]);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Browser { process, answers, session: Value::Null, events: Vec::new() };
        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let attach = json!({ "targetId": target["targetId"], "flatten": true });
        browser.session = browser.call("Target.attachToTarget", attach)["sessionId"].take();
        for domain in ["Page", "Network", "Runtime", "Log"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.resize(1280, 800);
        browser.go(address);
        browser
    }

    pub(crate) fn go(&mut self, address: &str) {
        self.call("Page.navigate", json!({ "url": address }));
        self.until("location.protocol != 'about:' && document.readyState == 'complete'");
    }

    /// Waits until `condition` holds, also across a change of page.
    #[track_caller]
    pub(crate) fn until(&mut self, condition: &str) {
        let params = json!({ "expression": format!("Boolean({condition})"), "returnByValue": true });
        eventually(condition, || {
            (self.ask("Runtime.evaluate", &params)["result"]["result"]["value"] == true).then_some(())
        });
    }

    pub(crate) fn resize(&mut self, width: u32, height: u32) {
        let metrics = json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        self.call("Emulation.setDeviceMetricsOverride", metrics);
    }

    /// Presses the mouse at one share of an element's width, and lets go at another.
    #[track_caller]
    pub(crate) fn drag(&mut self, selector: &str, from: f64, to: f64) {
        self.until(&format!("document.querySelector({selector:?})"));
        let place = self.evaluate(&format!(
            "(e => (e.scrollIntoView({{block: 'center'}}), e.getBoundingClientRect().toJSON()))(document.querySelector({selector:?}))"
        ));
        let [left, top, width, height] = ["left", "top", "width", "height"].map(|key| place[key].as_f64().unwrap());
        for (kind, share) in [("mousePressed", from), ("mouseMoved", to), ("mouseReleased", to)] {
            let (x, y) = (left + width * share, top + height / 2.0);
            self.call(
                "Input.dispatchMouseEvent",
                json!({ "type": kind, "x": x, "y": y, "button": "left", "clickCount": 1 }),
            );
        }
    }

    #[track_caller]
    pub(crate) fn click(&mut self, selector: &str) {
        self.drag(selector, 0.5, 0.5);
    }

    #[track_caller]
    pub(crate) fn shows(&mut self, text: &str) {
        self.until(&format!("document.readyState == 'complete' && document.body.innerText.includes({text:?})"));
    }

    /// No script failed, and nothing was asked for that does not begin with `own`.
    #[track_caller]
    pub(crate) fn assert_kept_to(&self, own: &str) {
        let addresses = self.events("Network.requestWillBeSent").into_iter().map(|it| &it["params"]["request"]["url"]);
        let is_foreign =
            |address: &&Value| address.as_str().is_none_or(|it| !it.starts_with(own) && !it.starts_with("data:"));
        assert_eq!(addresses.filter(is_foreign).collect::<Vec<_>>(), Vec::<&Value>::new());
        assert_eq!(self.events("Runtime.exceptionThrown"), Vec::<&Value>::new());
    }

    pub(crate) fn call(&mut self, method: &str, params: Value) -> Value {
        let mut answer = self.ask(method, &params);
        assert!(answer["error"].is_null(), "{answer}");
        answer["result"].take()
    }

    fn ask(&mut self, method: &str, params: &Value) -> Value {
        let mut request = json!({ "id": 1, "method": method, "params": params });
        if !self.session.is_null() {
            request["sessionId"] = self.session.clone();
        }
        write!(self.process.stdin.as_ref().unwrap(), "{request}\0").unwrap();
        loop {
            let mut bytes = Vec::new();
            self.answers.read_until(0, &mut bytes).unwrap();
            assert_eq!(bytes.pop(), Some(0), "Chromium did not answer {method}; is it on PATH or in $CHROMIUM?");
            let message: Value = serde_json::from_slice(&bytes).unwrap();
            if message["id"] == 1 {
                return message;
            }
            self.events.push(message);
        }
    }

    pub(crate) fn evaluate(&mut self, expression: &str) -> Value {
        let params = json!({ "expression": expression, "returnByValue": true, "awaitPromise": true });
        self.call("Runtime.evaluate", params)["result"]["value"].take()
    }

    pub(crate) fn press(&mut self, keys: &str) {
        for key in keys.chars() {
            let name = if key == '\r' { "Enter".to_owned() } else { key.to_string() };
            self.call("Input.dispatchKeyEvent", json!({ "type": "keyDown", "key": name, "text": key }));
            self.call("Input.dispatchKeyEvent", json!({ "type": "keyUp", "key": name }));
        }
    }

    /// The ids of the visible elements that match.
    pub(crate) fn ids(&mut self, selector: &str) -> Value {
        self.evaluate(&format!(
            "[...document.querySelectorAll('{selector}')].filter(e => e.checkVisibility()).map(e => e.id)"
        ))
    }

    pub(crate) fn events(&self, method: &str) -> Vec<&Value> {
        self.events.iter().filter(|event| event["method"] == method).collect()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Chromium ends, with all its processes, when its pipe closes.
        drop(self.process.stdin.take());
        let _ = self.process.wait();
    }
}
