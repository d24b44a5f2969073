//! The connections, and the few places where SQLite and PostgreSQL differ. Every query is written once, for both.

use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use sqlx::any::{AnyArguments, AnyConnectOptions, AnyPoolOptions, AnyRow};
use sqlx::{Any, AnyConnection, AnyPool, AssertSqlSafe, ConnectOptions, Connection, Row, Transaction};

use super::answers_record::ANSWER_COLUMNS;
use super::disk::{Spare, check_writable, create_private_file, create_private_folder};
use super::record::JOB_COLUMNS;
use super::{Error, Result};
use crate::settings::Settings;

/// How long a caller waits for a connection, or for another process's lock on SQLite.
const BUSY_TIMEOUT: Duration = Duration::from_secs(10);
/// A statement that takes this long is on a connection that died without a word.
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(60);

pub(super) type Statement = sqlx::query::Query<'static, Any, AnyArguments>;

pub(super) struct Dialect {
    /// Run on each new connection.
    setup: Option<&'static str>,
    /// A pooler such as PgBouncer may give each transaction another session. So every statement is in a transaction,
    /// which sets what it relies on, and none stays prepared.
    is_pooled: bool,
    /// Gives a row if the table `migrations` exists.
    pub has_schema: &'static str,
    begin: &'static str,
    /// Unix milliseconds by the database's clock, the only one that all machines share.
    now: &'static str,
    skip_locked: &'static str,
    for_share: &'static str,
    /// What a parameter's number follows.
    parameter: &'static str,
    /// Makes the transaction the only one that migrates.
    pub lock_schema: Option<&'static str>,
    /// Removes what deleted rows left in the database's files. Its first column is 0 on success.
    scrub: Option<&'static str>,
}

const SQLITE: Dialect = Dialect {
    setup: Some(
        "PRAGMA busy_timeout = 10000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
            PRAGMA fullfsync = ON; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY; PRAGMA cache_size = 64",
    ),
    is_pooled: false,
    has_schema: "SELECT 1 FROM sqlite_schema WHERE name = 'migrations'",
    begin: "BEGIN IMMEDIATE",
    now: "CAST(unixepoch('subsec') * 1000 AS BIGINT)",
    skip_locked: "",
    for_share: "",
    // The plus changes no value, but without it SQLite plans the statement anew for each value that is bound.
    parameter: "+$",
    lock_schema: None,
    scrub: Some("PRAGMA wal_checkpoint(TRUNCATE)"),
};

const POSTGRES: Dialect = Dialect {
    setup: None,
    is_pooled: true,
    has_schema: "SELECT 1 FROM pg_class WHERE relname = 'migrations' AND pg_table_is_visible(oid)",
    // A stricter isolation would fail the writers that race for a row. A process that freezes inside a transaction
    // must not keep its rows locked. A commit must be synced, whatever the server's default.
    begin: "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '5s';
            SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'",
    now: "CAST(extract(epoch FROM statement_timestamp()) * 1000 AS BIGINT)",
    skip_locked: "FOR UPDATE SKIP LOCKED",
    for_share: "FOR SHARE",
    parameter: "$",
    lock_schema: Some("SELECT 1 FROM pg_advisory_xact_lock(hashtext('relabel schema'))"),
    scrub: None,
};

#[derive(Clone)]
pub struct Database {
    readers: AnyPool,
    /// On SQLite a single connection, so that writers queue here instead of sleeping on the file's lock.
    writers: AnyPool,
    pub(super) dialect: &'static Dialect,
    spare: Option<Spare>,
}

impl Database {
    /// Connects, and brings the schema up to date.
    pub async fn open(settings: &Settings) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let (dialect, options, spare) = match &settings.database.url {
            Some(url) if url.starts_with("postgres://") || url.starts_with("postgresql://") => {
                (&POSTGRES, url.parse::<AnyConnectOptions>()?, None)
            }
            Some(_) => return Err(Error::Unusable("database.url must begin with postgres://, or be unset".into())),
            None => {
                let folder = create_private_folder(&settings.server.data_dir)?;
                let (file, spare) = (folder.join("relabel.db"), Spare::new(folder));
                spare.release_if_needed()?;
                // The folder may be an existing one that others can read, and SQLite would make its files so too.
                create_private_file(&file)?;
                // The whole path is escaped, since a folder's name may hold `%` or `?`.
                let escaped: String = file.as_os_str().as_encoded_bytes().iter().map(|b| format!("%{b:02X}")).collect();
                (&SQLITE, format!("sqlite:{escaped}").parse()?, Some(spare))
            }
        };
        let options = options.disable_statement_logging();
        let first = first_connection(&options, dialect).await?;

        let embedded = settings.database.url.is_none();
        let pool = |size| {
            AnyPoolOptions::new()
                .max_connections(size)
                .acquire_timeout(BUSY_TIMEOUT)
                .test_before_acquire(!embedded)
                .after_connect(move |connection, _| Box::pin(set_up(connection, dialect)))
                .connect_lazy_with(options.clone())
        };
        let readers = pool(settings.database.max_connections.get());
        let writers = if embedded { pool(1) } else { readers.clone() };
        let database = Self { readers, writers, dialect, spare };
        database.migrate().await?;
        first.close().await?;
        database.hold_back_room()?;
        Ok(database)
    }

    /// Fails unless the database answers and can be written.
    pub async fn check_writable(&self) -> Result<()> {
        match &self.spare {
            Some(spare) => {
                check_writable(spare.folder()).await?;
                self.read(self.sql("SELECT 1 FROM installation")).await.map(drop)
            }
            // It changes no row, and a standby refuses it all the same.
            None => self.write(self.sql("UPDATE jobs SET turn = turn WHERE id = ''")).await.map(drop),
        }
    }

    /// Lets a delete write to a disk that is full.
    pub fn make_room(&self) -> Result<()> {
        self.spare.as_ref().map_or(Ok(()), Spare::release_if_needed)
    }

    /// Undoes [`Self::make_room`], once the disk has room again.
    pub fn hold_back_room(&self) -> Result<()> {
        self.spare.as_ref().map_or(Ok(()), Spare::restore)
    }

    /// Leaves no byte of a deleted row in SQLite's log. Its free pages are zeroed as they are freed.
    pub async fn scrub(&self) -> Result<()> {
        let Some(scrub) = self.dialect.scrub else { return Ok(()) };
        let deadline = Instant::now() + BUSY_TIMEOUT;
        while self.write(self.sql(scrub)).await?[0].try_get::<i64, _>(0)? != 0 {
            if Instant::now() > deadline {
                return Err(io::Error::new(ErrorKind::ResourceBusy, "another program holds the database open").into());
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        Ok(())
    }

    /// Fills in `{now}`, `{skip_locked}`, `{for_share}` and `{job}`, the columns of a job. Values are only ever bound.
    pub(super) fn sql(&self, template: &str) -> Statement {
        let text = template.replace("{now}", self.dialect.now).replace("{skip_locked}", self.dialect.skip_locked);
        let text = text.replace("{for_share}", self.dialect.for_share);
        sqlx::query(AssertSqlSafe(
            text.replace('$', self.dialect.parameter)
                .replace("{job}", JOB_COLUMNS)
                .replace("{answers}", ANSWER_COLUMNS),
        ))
        .persistent(!self.dialect.is_pooled)
    }

    pub(super) async fn read(&self, statement: Statement) -> Result<Vec<AnyRow>> {
        self.run(statement, &self.readers).await
    }

    /// Reads every returned row, because SQLite reports a failed commit only after the last.
    pub(super) async fn write(&self, statement: Statement) -> Result<Vec<AnyRow>> {
        self.run(statement, &self.writers).await
    }

    async fn run(&self, statement: Statement, pool: &AnyPool) -> Result<Vec<AnyRow>> {
        if !self.dialect.is_pooled {
            return in_time(statement.fetch_all(pool)).await;
        }
        let mut transaction = self.begin().await?;
        let rows = in_time(statement.fetch_all(&mut *transaction)).await?;
        in_time(transaction.commit()).await.map(|()| rows)
    }

    pub(super) async fn begin(&self) -> Result<Transaction<'static, Any>> {
        in_time(self.writers.begin_with(self.dialect.begin)).await
    }
}

pub(super) async fn in_time<T>(work: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
    let timed_out = |_| Err(sqlx::Error::Io(ErrorKind::TimedOut.into()));
    Ok(tokio::time::timeout(STATEMENT_TIMEOUT, work).await.unwrap_or_else(timed_out)?)
}

pub(super) async fn rows(transaction: &mut Transaction<'static, Any>, statement: Statement) -> Result<Vec<AnyRow>> {
    in_time(statement.fetch_all(&mut **transaction)).await
}

pub(super) fn milliseconds(duration: Duration) -> i64 {
    duration.as_millis() as i64
}

async fn set_up(connection: &mut AnyConnection, dialect: &Dialect) -> sqlx::Result<()> {
    let Some(setup) = dialect.setup else { return Ok(()) };
    sqlx::raw_sql(setup).execute(connection).await.map(drop)
}

/// A pool reports every failure to connect as a time-out, so the first connection is made without one.
async fn first_connection(options: &AnyConnectOptions, dialect: &Dialect) -> Result<AnyConnection> {
    const SQLITE_BUSY: &str = "5";
    let deadline = Instant::now() + BUSY_TIMEOUT;
    let mut connection = in_time(options.connect()).await?;
    loop {
        match in_time(set_up(&mut connection, dialect)).await {
            // SQLite does not wait when two processes switch a new file to WAL together.
            Err(error) if error.database_code().as_deref() == Some(SQLITE_BUSY) && Instant::now() < deadline => {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
            result => return result.map(|()| connection),
        }
    }
}
