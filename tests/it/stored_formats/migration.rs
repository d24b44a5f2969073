//! A release's database on PostgreSQL, and a service that is killed while it migrates one.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AssertSqlSafe, Connection, PgConnection, SqliteConnection};

use super::{check_answers, copy, releases, serve, store_of};
use crate::server::{TestServer, example_request, expect};

async fn sqlite(data: &Path) -> SqliteConnection {
    let options = SqliteConnectOptions::new().filename(data.join("relabel.db")).busy_timeout(Duration::ZERO);
    SqliteConnection::connect_with(&options).await.unwrap()
}

async fn strings(database: &mut SqliteConnection, query: String) -> Vec<String> {
    sqlx::query_scalar(AssertSqlSafe(query)).fetch_all(database).await.unwrap()
}

/// Every release gives both databases the same statements, so this is what it would have stored on PostgreSQL.
pub async fn move_to_postgres(data: &Path, url: &str) {
    let mut from = sqlite(data).await;
    let schema = "SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY rowid";
    let mut statements = strings(&mut from, schema.into()).await;
    for table in strings(&mut from, "SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY rowid".into()).await {
        let columns =
            strings(&mut from, format!("SELECT 'quote(' || name || ')' FROM pragma_table_info('{table}')")).await;
        let values = columns.join(" || ', ' || ");
        let inserts = format!("SELECT 'INSERT INTO {table} VALUES (' || {values} || ')' FROM {table}");
        statements.extend(strings(&mut from, inserts).await);
    }
    from.close().await.unwrap();
    std::fs::remove_file(data.join("relabel.db")).unwrap();
    let mut to = PgConnection::connect(url).await.unwrap();
    sqlx::raw_sql(AssertSqlSafe(statements.join("\n;\n"))).execute(&mut to).await.unwrap();
}

#[tokio::test]
async fn a_kill_during_the_migration_loses_nothing() {
    let release = releases().join("v1");
    let store = store_of(&release).await;
    let mut command = crate::defaults::relabel();
    command.args(["serve", "--listen", "127.0.0.1:0", "--data-dir"]).arg(store.folder.path()).stderr(Stdio::null());
    let versions = match &store.settings.database.url {
        Some(url) => kill_on_postgres(command, url).await,
        None => kill_on_sqlite(command, store.folder.path()).await,
    };
    assert_eq!(versions, [1]);
    check_answers(&serve(store).await, &release).await;
}

const VERSIONS: &str = "SELECT version FROM migrations";

async fn kill_when(mut command: Command, mut is_stalled: impl AsyncFnMut() -> bool) {
    let mut service = command.spawn().unwrap();
    while !is_stalled().await && service.try_wait().unwrap().is_none() {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    service.kill().unwrap();
    assert_eq!(service.wait().unwrap().code(), None, "it ended by itself");
}

/// Gives the schema's versions afterwards.
async fn kill_on_sqlite(command: Command, data: &Path) -> Vec<i64> {
    // The third migration then never ends, with the second already made in the same transaction.
    const STALL: &str = "CREATE TRIGGER stall AFTER INSERT ON migrations WHEN new.version = 3 BEGIN
        SELECT count(*) FROM (WITH RECURSIVE endless (n) AS (SELECT 1 UNION ALL SELECT n FROM endless) SELECT n FROM endless);
        END";
    let (mut database, mut times_locked) = (sqlite(data).await, 0);
    sqlx::raw_sql(STALL).execute(&mut database).await.unwrap();
    kill_when(command, async || {
        times_locked += usize::from(sqlx::raw_sql("BEGIN IMMEDIATE; COMMIT").execute(&mut database).await.is_err());
        times_locked == 5
    })
    .await;
    sqlx::raw_sql("DROP TRIGGER stall").execute(&mut database).await.unwrap();
    let versions = sqlx::query_scalar(VERSIONS).fetch_all(&mut database).await.unwrap();
    database.close().await.unwrap();
    versions
}

async fn kill_on_postgres(mut command: Command, url: &str) -> Vec<i64> {
    // The fourth migration alters this table, and so waits with two others already made.
    const STALL: &str = "BEGIN; LOCK outbox IN ACCESS SHARE MODE";
    const WAITERS: &str = "SELECT 1 FROM pg_locks WHERE relation = 'outbox'::regclass AND NOT granted
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";
    let mut database = PgConnection::connect(url).await.unwrap();
    sqlx::raw_sql(STALL).execute(&mut database).await.unwrap();
    command.env("RELABEL_DATABASE__URL", url);
    kill_when(command, async || !sqlx::raw_sql(WAITERS).fetch_all(&mut database).await.unwrap().is_empty()).await;
    // This lock is given once the killed transaction has ended.
    sqlx::raw_sql("COMMIT; BEGIN; LOCK migrations; COMMIT").execute(&mut database).await.unwrap();
    sqlx::query_scalar(VERSIONS).fetch_all(&mut database).await.unwrap()
}

#[tokio::test]
async fn a_worker_of_the_first_release_finds_no_new_job() {
    // That release's own query for the next job, for each of its lanes.
    const CLAIMABLE: &str = "SELECT id FROM jobs WHERE status = 'queued' AND lane IN ('small', 'large')";
    let server = TestServer::start_with(|settings| {
        copy(&releases().join("v1/data"), &settings.server.data_dir);
        settings.server.role = relabel::settings::Role::Api;
    })
    .await;
    let mut database = sqlite(&server.settings.server.data_dir).await;
    let its_own = strings(&mut database, CLAIMABLE.into()).await;
    assert_eq!(its_own.len(), 1);
    expect(server.post("/v1/jobs").json(&example_request()), 202).await;
    assert_eq!(strings(&mut database, CLAIMABLE.into()).await, its_own);
}
