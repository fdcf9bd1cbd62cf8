//! The SQL shell, in a real terminal.

use crate::sql::APP_LOG;
use crate::support::Scratch;
use crate::terminal::Terminal;

#[test]
#[ignore = "needs tmux"]
fn the_shell_edits_completes_cancels_and_remembers() {
    let scratch = Scratch::new();
    scratch.write("app.log", APP_LOG);
    let terminal =
        Terminal::running("trap : INT; cat app.log | logweir sql -; echo \"exit $?\"; logweir sql app.log", scratch);
    terminal.answers("Tables: logs");
    terminal.keys(&["SELECT line, ra", "Tab"]).keys(&["w FROM lo", "Tab"]).ends_with("raw FROM logs");
    terminal.keys(&["Enter", "ORDER BY 1; ", "Enter"]).answers("\"msg\":\"st…\n   2  ").answers("(3 rows; .expanded");
    terminal.keys(&[".schema", "Enter"]).answers("fields       map of text to text");
    terminal.keys(&["SELECT * FROM range(50); ", "Enter"]).answers("(40 of 50 rows; .rows 0 shows all)");
    terminal.keys(&["SELECT mesage FROM logs; ", "Enter"]).answers("did you mean message?");

    terminal.keys(&["SELECT 6 * 7 AS a; SELECT sum(value % 7) FROM range(1000000000000000); ", "Enter"]);
    terminal.until("the first result", |screen| screen.contains("42\n(1 row)")).keys(&["C-c"]).answers("Cancelled.");
    terminal.keys(&["SELECT count(*) * 111 AS still FROM logs; ", "Enter"]).answers("333");
    terminal.keys(&["C-d"]).answers("exit 0").keys(&["Up"]).ends_with("AS still FROM logs;");
}
