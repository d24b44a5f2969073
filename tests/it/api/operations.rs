//! What an operator relies on: probes, metrics, the log, and a restore.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::json;

use super::process::{KilledOnDrop, printed, relabel};
use crate::server::{TestServer, example_request, expect, json_of, refused, succeeded};

/// A process on a free port, and its address once it answers.
async fn serve(data: &Path, log: impl Into<Stdio>) -> (KilledOnDrop, String) {
    let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut command = relabel(&["serve", "--listen", &address.to_string()], data);
    let mut process = KilledOnDrop(command.stderr(log).spawn().unwrap());
    while tokio::net::TcpStream::connect(address).await.is_err() {
        assert_eq!(process.0.try_wait().unwrap(), None);
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    (process, format!("http://{address}"))
}

fn client() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().timeout(Duration::from_secs(60)).build().unwrap()
}

#[tokio::test]
async fn a_log_that_cannot_be_written_stops_nothing() {
    let ((_unread, stuck), (_, closed)) = (std::io::pipe().unwrap(), std::io::pipe().unwrap());
    let full = File::options().write(true).open("/dev/full").ok();
    for log in [stuck.into(), closed.into()].into_iter().chain(full.map(Stdio::from)) {
        let (data, client) = (tempfile::tempdir().unwrap(), client());
        let (mut process, url) = serve(data.path(), log).await;
        // More lines than a pipe holds.
        for _ in 0..300 {
            expect(client.get(format!("{url}/v1/nothing")).header("x-request-id", "x".repeat(128)), 404).await;
        }
        succeeded(client.post(format!("{url}/v1/jobs")).json(&example_request())).await;
        assert!(Command::new("kill").arg(process.0.id().to_string()).status().unwrap().success());
        assert!(process.0.wait().unwrap().success());
    }
}

#[tokio::test]
async fn every_metric_is_there_from_the_start_with_its_help() {
    let (data, client) = (tempfile::tempdir().unwrap(), client());
    let (_process, url) = serve(data.path(), Stdio::null()).await;
    let scrape = async || expect(client.get(format!("{url}/metrics")), 200).await.text().await.unwrap();
    let first = scrape().await;
    succeeded(client.post(format!("{url}/v1/jobs")).json(&example_request())).await;
    for line in scrape().await.lines().filter(|line| line.starts_with("relabel_")) {
        assert!(first.contains(line.rsplit_once(' ').unwrap().0), "{line}");
    }
    let names = first.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next());
    for name in names {
        assert!(first.contains(&format!("# HELP {name} ")), "{name}");
        assert!(include_str!("../../../docs/operations.md").contains(name), "{name} is not documented");
    }
}

#[tokio::test]
async fn a_service_that_cannot_write_is_not_ready() {
    let elsewhere = tempfile::tempdir().unwrap();
    let storage = url::Url::from_directory_path(elsewhere.path()).unwrap().to_string();
    let server = TestServer::start_with(|settings| settings.storage.url = Some(storage)).await;
    expect(server.get("/readyz"), 200).await;
    // Permissions would not stop root. The database stays open, and can still be read.
    let (data, moved) = (&server.settings.server.data_dir, elsewhere.path().join("moved"));
    fs::rename(data, &moved).unwrap();
    refused(server.get("/readyz"), 503, "unavailable").await;
    fs::rename(&moved, data).unwrap();
    expect(server.get("/readyz"), 200).await;
}

#[tokio::test]
async fn jobs_that_came_after_a_restored_database_can_be_adopted_or_removed() {
    let (data, backup, client) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap(), client());
    let key = printed(relabel(&["keys", "create", "acme"], data.path()));
    let copy_database = |from: &Path, to: &Path| {
        for name in ["relabel.db", "relabel.db-wal", "relabel.db-shm"] {
            fs::remove_file(to.join(name)).ok();
            fs::copy(from.join(name), to.join(name)).ok();
        }
    };
    copy_database(data.path(), backup.path());
    let (mut process, url) = serve(data.path(), Stdio::null()).await;
    let mut request = example_request();
    request["metadata"] = json!({"order": 17});
    let submit = || succeeded(client.post(format!("{url}/v1/jobs")).json(&request).bearer_auth(key.trim()));
    let (wanted, unwanted) = (submit().await, submit().await);
    let get = |url: &str, path: &str| client.get(format!("{url}{path}")).bearer_auth(key.trim());
    let results = json_of(get(&url, &format!("{wanted}/results")), 200).await;
    let strangers = |arguments: &[&str]| printed(relabel(&[&["strangers"], arguments].concat(), data.path()));
    assert_eq!(strangers(&["list"]).lines().count(), 1);
    process.0.kill().and_then(|()| process.0.wait()).unwrap();

    copy_database(backup.path(), data.path());
    let (_process, url) = serve(data.path(), Stdio::null()).await;
    let [wanted_id, unwanted_id] = [&wanted, &unwanted].map(|path| path.rsplit('/').next().unwrap());
    let list = strangers(&["list"]);
    assert!(list.contains(wanted_id) && list.contains(unwanted_id) && list.contains("acme"), "{list}");
    strangers(&["adopt", wanted_id]);
    let job = json_of(get(&url, &wanted).header("prefer", "wait=60"), 200).await;
    assert_eq!((&job["status"], &job["metadata"]), (&json!("succeeded"), &request["metadata"]));
    assert_eq!(json_of(get(&url, &format!("{wanted}/results")), 200).await, results);

    assert_eq!(relabel(&["strangers", "remove", wanted_id], data.path()).output().unwrap().status.code(), Some(2));
    assert_eq!(strangers(&["remove", "--all"]), format!("removed {unwanted_id}\n"));
    assert_eq!(strangers(&["list"]).lines().count(), 1);
}
