//! What an alert says.

use super::*;
use crate::alert::payload;

#[test]
fn no_receiver_gets_a_secret_or_live_markup() {
    let mut rig = Rig::new();
    rig.send((Level::Fatal, "login failed <!channel> ``` \u{1b}[2J with password=hunter2secret"), [0]);
    let (alert, now) = (&rig.told[0], jiff::Timestamp::from_second(START - 5).unwrap());
    let (hook, manager) = (payload::webhook(alert), payload::alertmanager(alert, now, Duration::from_secs(240)));
    for text in [alert.to_string(), hook.to_string(), manager.to_string()] {
        assert!(text.contains("login failed") && !text.contains("hunter2") && !text.contains('\u{1b}'), "{text}");
    }
    let chat = hook["text"].as_str().unwrap();
    assert_eq!((chat.contains("<!channel>"), chat.matches("```").count()), (false, 2));
    assert_eq!(
        (&manager["startsAt"], &manager["endsAt"]),
        (&"2026-03-14T09:19:55Z".into(), &"2026-03-14T09:23:55Z".into())
    );
}

#[test]
fn no_form_of_an_alert_has_a_secret_of_several_lines_or_reorders_text() {
    let mut rig = Rig::new();
    rig.send((Level::Fatal, "cannot open a\u{202e}b \u{9b}2J\n  password: |\n    Zq7x9Kp2made"), [0]);
    let alert = &rig.told[0];
    let manager = payload::alertmanager(alert, alert.onset, Duration::from_secs(240));
    for text in [serde_json::to_string(alert).unwrap(), payload::webhook(alert).to_string(), manager.to_string()] {
        assert!(
            text.contains("cannot open") && !text.contains("Zq7x9") && !text.contains(['\u{202e}', '\u{9b}']),
            "{text}"
        );
    }
}

#[test]
fn an_alert_has_its_references_and_a_command_that_a_shell_reads_as_meant() {
    let mut rig = Rig::new();
    rig.manner.store = Some("my logs".to_owned());
    rig.pod("a';reboot", "cart-0").send(KNOWN, 0..300);
    let (alert, command) = (&rig.told[0], r"logweir show 'my logs' --signature flux-gone --namespace 'a'\'';reboot'");
    assert_eq!(alert.show, Some(format!("{command} --context 3 --since 2026-03-14T09:20:00Z")));
    let annotations = &payload::alertmanager(alert, alert.onset, Duration::ZERO)["annotations"];
    assert_eq!(
        (&annotations["runbook_url"], annotations["show"].as_str()),
        (&"https://example.com/flux".into(), alert.show.as_deref())
    );
    assert!(Rig::new().send(FATAL, [0]).told[0].check.contains("without --store"));
}
