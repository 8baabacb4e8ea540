//! Copies one database into another. One of the two is SQLite, whose catalogue says what to copy.

use futures_util::TryStreamExt;
use sqlx::{AnyConnection, AssertSqlSafe, Connection, Row};

use crate::{Database, Error, Result, insert::Insert};

/// What must not come back to life with a restore.
const LEFT_OUT: [&str; 4] = ["sessions", "links", "nodes", "usage_receipts"];

struct Table {
    name: String,
    /// With commas between them.
    columns: String,
    /// For each, whether it holds numbers.
    numbers: Vec<bool>,
}

impl Database {
    /// Copies one moment's state, whole or not at all, into a database that nothing has used.
    pub async fn copy_into(&self, target: &Self) -> Result<()> {
        let tables = if self.address.is_none() { self } else { target }.tables().await?;
        let mut connection = target.pool.acquire().await?;
        // It may get the source attached.
        connection.close_on_drop();
        let mut copy = connection.begin().await?;
        let unused = "UPDATE installation SET revision = 1 WHERE revision = 1 AND secret_fingerprint IS NULL";
        if sqlx::query(unused).execute(&mut *copy).await?.rows_affected() == 0 {
            return Err(Error::Conflict(
                "that database is in use; choose a new data folder or an empty database".to_owned(),
            ));
        }
        for Table { name, .. } in tables.iter().rev() {
            sqlx::query(AssertSqlSafe(format!("DELETE FROM {name}"))).execute(&mut *copy).await?;
        }
        match (&self.address, &target.address) {
            (None, None) => self.attach_and_copy(&tables, &mut copy).await?,
            _ => self.copy_rows(&tables, &mut copy).await?,
        }
        Ok(copy.commit().await?)
    }

    /// SQLite does it ten times as fast without the rows passing through here.
    async fn attach_and_copy(&self, tables: &[Table], copy: &mut AnyConnection) -> Result<()> {
        let file = sqlx::query_scalar("SELECT file FROM pragma_database_list WHERE name = 'main'");
        let file: String = file.fetch_one(&self.pool).await?;
        sqlx::query("ATTACH $1 AS source").bind(file).execute(&mut *copy).await?;

        for Table { name, columns, .. } in tables {
            let all =
                format!("INSERT INTO main.{name} ({columns}) SELECT {columns} FROM source.{name}");
            sqlx::query(AssertSqlSafe(all)).execute(&mut *copy).await?;
        }
        Ok(())
    }

    async fn copy_rows(&self, tables: &[Table], copy: &mut AnyConnection) -> Result<()> {
        let mut source = self.snapshot().await?;
        for Table { name, columns, numbers } in tables {
            let insert = Insert::into(name, columns);
            let all = sqlx::query(AssertSqlSafe(format!("SELECT {columns} FROM {name}")));
            let mut rows = all.fetch(&mut *source).try_chunks(insert.rows_per_statement());
            while let Some(rows) = rows.try_next().await.map_err(|failed| failed.1)? {
                insert
                    .all(copy, &rows, |values, row| {
                        numbers.iter().enumerate().try_fold(values, |values, (index, is_number)| {
                            Ok(match is_number {
                                true => values.bind(row.try_get::<Option<i64>, _>(index)?),
                                false => values.bind(row.try_get::<Option<String>, _>(index)?),
                            })
                        })
                    })
                    .await?;
            }
        }
        Ok(())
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
            columns: columns.iter().map(|(_, name, _)| &**name).collect::<Vec<_>>().join(", "),
            numbers: columns.iter().map(|(.., kind)| kind == "BIGINT").collect(),
        };
        let tables = columns.chunk_by(|one, next| one.0 == next.0).map(table);
        Ok(tables.filter(|table| !LEFT_OUT.contains(&&*table.name)).collect())
    }
}
