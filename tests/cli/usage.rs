//! The command line itself.

use crate::support::logweir;

#[test]
fn a_misspelt_command_is_not_taken_for_a_file() {
    logweir(["sqll", "app.log"]).exits(2).complains("'sql'");
}

#[test]
fn a_wrong_value_is_named_with_what_would_do() {
    logweir(["sql", "app.log", "--since", "tuesday"]).exits(2).complains("--since").complains("2023-10-26 13:45");
    logweir(["sql", "app.log", "--timezone", "Mars/Olympus"]).exits(2).complains("Europe/Berlin");
    logweir(["sql", "app.log", "--since", "1h", "--until", "2h"]).exits(2).complains("earlier than --until");
}
