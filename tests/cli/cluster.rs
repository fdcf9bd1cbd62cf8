//! A scheduler and two executors, as processes of their own, over a store on S3.

#[cfg(not(feature = "cluster"))]
#[test]
fn a_build_without_the_feature_says_how_to_get_it() {
    use crate::support::logweir;

    logweir(["cluster", "scheduler", "--bind", "127.0.0.1:0"]).exits(2).complains("--features cluster");
    logweir(["report", "samples", "--cluster", "127.0.0.1:1"]).exits(2).complains("--features cluster");
}

#[cfg(feature = "cluster")]
mod processes {
    use std::fs::File;
    use std::path::Path;
    use std::process::Stdio;

    use crate::minio::{Minio, Running, wait_until};
    use crate::store::records;
    use crate::support::Finished;

    const STORE: &str = "s3://logs/weir";

    struct Cluster {
        executors: Vec<Running>,
        _scheduler: Running,
        address: String,
        minio: Minio,
    }

    impl Cluster {
        fn start(inputs: &[&str]) -> Cluster {
            let minio = Minio::start();
            let days = minio.scratch.write("days.log", records(0..2000, 600));
            minio.logweir(&[&["ingest", "--store", STORE, &days], inputs].concat()).exits(0);
            let role = ["scheduler", "--bind", "127.0.0.1:0", "--executor-timeout", "8s"];
            let (scheduler, address) = start_process(&minio, "scheduler", &role);
            let executors = ["one", "two"].map(|name| {
                let folder = minio.scratch.path(name);
                std::fs::create_dir(&folder).unwrap();
                start_process(
                    &minio,
                    name,
                    &["executor", "--scheduler", &address, "--threads", "1", "--temp-dir", &folder],
                )
                .0
            });
            Cluster { executors: executors.into(), _scheduler: scheduler, address, minio }
        }

        fn local(&self, args: &[&str]) -> String {
            self.minio.logweir(&[args, &[STORE]].concat()).exits(0).stdout
        }

        fn remote(&self, args: &[&str]) -> Finished {
            self.minio.logweir(&[args, &[STORE, "--cluster", &self.address]].concat())
        }

        /// Whether the executor holds the output of a task.
        fn has_worked(&self, name: &str) -> bool {
            fn has_files(folder: &Path) -> bool {
                let mut entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
                entries.any(|entry| entry.path().is_file() || has_files(&entry.path()))
            }
            has_files(self.minio.scratch.path(name).as_ref())
        }
    }

    fn start_process(minio: &Minio, name: &str, args: &[&str]) -> (Running, String) {
        let log = minio.scratch.path(&format!("{name}.err"));
        let mut process =
            Running(minio.command().arg("cluster").args(args).stderr(File::create(&log).unwrap()).spawn().unwrap());
        let mut said = String::new();
        wait_until("it listens", || {
            said = std::fs::read_to_string(&log).unwrap();
            assert!(process.0.try_wait().unwrap().is_none(), "{name} ended: {said}");
            said.starts_with("listening") && said.ends_with('\n')
        });
        (process, said.split_whitespace().last().unwrap().to_owned())
    }

    const QUERIES: [&str; 13] = [
        "SELECT count(*) FROM logs a WHERE line < 50 AND NOT EXISTS (SELECT 1 FROM logs b WHERE b.line = 7 AND b.ts < a.ts)",
        "SELECT count(*) FROM (SELECT * FROM logs WHERE line < 9) a FULL JOIN (SELECT * FROM logs WHERE line % 500 = 0) b ON a.ts > b.ts",
        "SELECT line, count(*) OVER (PARTITION BY component), rank() OVER (PARTITION BY component, line % 3 ORDER BY ts DESC) FROM logs WHERE component = 'days' ORDER BY 1",
        "SELECT count(*), count(b.ts) FROM (SELECT DISTINCT date_trunc('day', ts) AS day FROM logs) a LEFT JOIN logs b ON b.ts < a.day AND b.line = 1500",
        "SELECT count(*) FROM signatures s LEFT JOIN logs l ON array_has(l.signatures, s.id) AND l.line < 3",
        "SELECT count(*) FROM logs WHERE level NOT IN (SELECT level FROM logs WHERE level = 'error')",
        "SELECT * FROM logs ORDER BY source, seq LIMIT 300",
        "SELECT level, count(*), count(DISTINCT template_id), max(raw), min(ts) FROM logs GROUP BY 1 ORDER BY 1",
        "SELECT innermost_error(fields['err']) AS cause, level_number(level), count(*) FROM logs GROUP BY 1, 2 ORDER BY 1, 2",
        "SELECT s.title, count(*) FROM (SELECT unnest(signatures) AS id FROM logs) l JOIN signatures s USING (id) GROUP BY 1 ORDER BY 1",
        "SELECT message, ts - lag(ts) OVER (ORDER BY ts) AS gap FROM logs WHERE ts > (SELECT max(ts) - INTERVAL '1 hour' FROM logs WHERE component = 'days') AND component = 'days' ORDER BY ts",
        "SELECT count(*), count(json_get_str(raw, 'msg')) FROM logs WHERE ts >= '2026-03-20' AND ts < '2026-03-21'",
        "SELECT id, count FROM findings ORDER BY id",
    ];

    #[test]
    #[ignore = "needs minio"]
    fn the_answers_equal_the_local_ones_and_both_executors_work() {
        let cluster = Cluster::start(&["samples/cidr-flood", "samples/proxy-without-port"]);
        assert!(!cluster.has_worked("one") && !cluster.has_worked("two"));
        let queries = QUERIES.map(|query| vec!["sql", "--format", "jsonl", "-c", query]);
        for args in queries.into_iter().chain([vec!["rate"], vec!["first"], vec!["report", "--format", "json"]]) {
            let local = cluster.local(&args);
            assert!(!local.is_empty(), "{args:?}");
            assert_eq!(cluster.remote(&args).exits(0).stdout, local, "{args:?}");
        }
        assert!(cluster.has_worked("one") && cluster.has_worked("two"));

        cluster.remote(&["sql", "-c", "SELECT max(CAST(message AS INT)) FROM logs"]).exits(2).complains("Cannot cast");
        cluster.remote(&["rate", &cluster.minio.scratch.path("days.log")]).exits(2).complains("logweir ingest");
    }

    #[test]
    #[ignore = "needs minio"]
    fn losing_an_executor_gives_the_right_answer_and_losing_all_a_clear_error() {
        let mut cluster = Cluster::start(&[]);
        let args =
            ["sql", "--format", "jsonl", "-c", "SELECT message, count(*), max(raw) FROM logs GROUP BY 1 ORDER BY 1"];
        let local = cluster.local(&args);
        let (mut command, answer) = (cluster.minio.command(), cluster.minio.scratch.path("answer"));
        command.args(args).args([STORE, "--cluster", &cluster.address]);
        let query = command.stdout(File::create(&answer).unwrap()).stderr(Stdio::piped()).spawn().unwrap();
        wait_until("the second executor has begun", || cluster.has_worked("two"));
        cluster.executors.pop();
        let finished = Finished::from(query.wait_with_output().unwrap());
        if finished.code == Some(0) {
            assert_eq!(std::fs::read_to_string(answer).unwrap(), local);
        } else {
            finished.exits(2).complains("the query failed on the cluster");
        }
        assert_eq!(cluster.remote(&args).exits(0).stdout, local);

        cluster.executors.pop();
        cluster.remote(&args).exits(2).complains("the query failed on the cluster").complains("executor");
        drop(cluster._scheduler);
        let unreachable = cluster.minio.logweir(&["rate", STORE, "--cluster", &cluster.address]);
        unreachable.exits(2).complains("cannot reach the cluster");
    }
}
