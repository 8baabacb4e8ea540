//! Copies one database into another. One of the two is SQLite, whose catalogue says what to copy.

use futures_util::TryStreamExt;
use sqlx::{AnyConnection, AssertSqlSafe, Row, any::AnyRow};

use crate::{Database, Error, Result, database::insert_rows};

/// What must not come back to life with a restore.
const LEFT_OUT: [&str; 4] = ["sessions", "links", "nodes", "usage_receipts"];
/// Binding takes SQLite time in the square of their number.
const ROWS_PER_STATEMENT: usize = 16;

struct Table {
    name: String,
    /// With whether each holds numbers.
    columns: Vec<(String, bool)>,
}

impl Database {
    /// Copies one moment's state, whole or not at all, into a database that nothing has used.
    pub async fn copy_into(&self, target: &Self) -> Result<()> {
        let tables = if self.address.is_none() { self } else { target }.tables().await?;
        let (mut source, mut copy) = (self.snapshot().await?, target.pool.begin().await?);
        let unused = "UPDATE installation SET revision = 1 WHERE revision = 1 AND secret_fingerprint IS NULL";
        if sqlx::query(unused).execute(&mut *copy).await?.rows_affected() == 0 {
            return Err(Error::Conflict(
                "that database is in use; choose a new data folder or an empty database".to_owned(),
            ));
        }
        for Table { name, .. } in tables.iter().rev() {
            sqlx::query(AssertSqlSafe(format!("DELETE FROM {name}"))).execute(&mut *copy).await?;
        }
        for table in &tables {
            let all = format!("SELECT {} FROM {}", table.column_names().join(", "), table.name);
            let mut rows =
                sqlx::query(AssertSqlSafe(all)).fetch(&mut *source).try_chunks(ROWS_PER_STATEMENT);
            while let Some(rows) = rows.try_next().await.map_err(|failed| failed.1)? {
                table.insert(&mut copy, &rows).await?;
            }
        }
        Ok(copy.commit().await?)
    }

    /// In the order of their making, so each comes after those that it refers to.
    async fn tables(&self) -> Result<Vec<Table>> {
        let columns: Vec<(String, String, String)> = sqlx::query_as(
            "SELECT t.name, c.name, c.type FROM sqlite_master t, pragma_table_info(t.name) c
             WHERE t.type = 'table' AND t.name NOT GLOB '*[^a-z0-9_]*' AND c.name NOT GLOB '*[^a-z0-9_]*'
               AND t.name NOT GLOB '_sqlx*' AND t.name NOT GLOB 'sqlite*'
             ORDER BY t.rowid, c.cid",
        )
        .fetch_all(&self.pool)
        .await?;
        let table = |columns: &[(String, String, String)]| Table {
            name: columns[0].0.clone(),
            columns: columns
                .iter()
                .map(|(_, name, kind)| (name.clone(), kind == "BIGINT"))
                .collect(),
        };
        let tables = columns.chunk_by(|one, next| one.0 == next.0).map(table);
        Ok(tables.filter(|table| !LEFT_OUT.contains(&&*table.name)).collect())
    }
}

impl Table {
    fn column_names(&self) -> Vec<&str> {
        self.columns.iter().map(|(name, _)| &**name).collect()
    }

    async fn insert(&self, sql: &mut AnyConnection, rows: &[AnyRow]) -> Result<()> {
        let mut query = sqlx::query(insert_rows(&self.name, &self.column_names(), rows.len(), ""));
        for row in rows {
            for (index, (_, is_number)) in self.columns.iter().enumerate() {
                query = match is_number {
                    true => query.bind(row.try_get::<Option<i64>, _>(index)?),
                    false => query.bind(row.try_get::<Option<String>, _>(index)?),
                };
            }
        }
        query.execute(sql).await?;
        Ok(())
    }
}
