//! An empty store for one test: SQLite and a folder, or the PostgreSQL and S3 servers that
//! `benches/durability/run.py suite` starts and names in `RELABEL_TEST_POSTGRES` and `RELABEL_TEST_S3`.

use std::path::{Path, PathBuf};

use relabel::settings::Settings;
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tempfile::TempDir;

pub struct BackEnd {
    pub settings: Settings,
    pub folder: TempDir,
}

impl BackEnd {
    pub fn local() -> Self {
        let folder = TempDir::with_prefix("relabel 100%41?").unwrap();
        let mut settings = crate::defaults::settings();
        settings.server.data_dir = folder.path().into();
        Self { settings, folder }
    }

    pub async fn new() -> Self {
        let mut back_end = Self::local();
        if let Ok(server) = std::env::var("RELABEL_TEST_POSTGRES") {
            let name = format!("test_{}", uuid::Uuid::new_v4().simple());
            let mut admin = PgConnection::connect(&format!("{server}/postgres")).await.unwrap();
            sqlx::raw_sql(AssertSqlSafe(format!("CREATE DATABASE {name}"))).execute(&mut admin).await.unwrap();
            back_end.settings.database.url = Some(format!("{server}/{name}"));
        }
        back_end.settings.storage.url = std::env::var("RELABEL_TEST_S3").ok();
        back_end
    }

    /// The files of the data folder that hold these bytes.
    pub fn files_holding(&self, text: &str) -> Vec<PathBuf> {
        fn files(path: &Path) -> Vec<PathBuf> {
            path.read_dir()
                .map_or(vec![path.into()], |entries| entries.flat_map(|e| files(&e.unwrap().path())).collect())
        }
        let holds = |bytes: Vec<u8>| memchr::memmem::find(&bytes, text.as_bytes()).is_some();
        files(self.folder.path()).into_iter().filter(|file| std::fs::read(file).is_ok_and(holds)).collect()
    }
}
