use sqlx::{AnyConnection, AssertSqlSafe, Connection};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Backend {
    /// One node on SQLite and the embedded store.
    Standalone,
    /// Two nodes on PostgreSQL and Redis.
    Fleet,
    /// Two nodes on one SQLite file and Valkey.
    Valkey,
}

impl Backend {
    pub fn redis_url(self) -> Option<String> {
        match self {
            Self::Standalone => None,
            Self::Fleet => Some(server("EBBGATE_TEST_REDIS")),
            Self::Valkey => Some(server("EBBGATE_TEST_VALKEY")),
        }
    }

    /// A schema of its own, if the backend has PostgreSQL.
    pub async fn new_database(self) -> Option<String> {
        if self != Self::Fleet {
            return None;
        }
        sqlx::any::install_default_drivers();
        let (url, schema) =
            (server("EBBGATE_TEST_POSTGRES"), format!("test_{:x}", rand::random::<u64>()));
        let mut connection = AnyConnection::connect(&url).await.unwrap();
        sqlx::raw_sql(AssertSqlSafe(format!("CREATE SCHEMA {schema}")))
            .execute(&mut connection)
            .await
            .unwrap();
        Some(format!("{url}?options=-c%20search_path%3D{schema}"))
    }
}

fn server(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("{variable} is not set; ./dev test sets it"))
}
