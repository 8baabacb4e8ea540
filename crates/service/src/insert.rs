//! Writes many rows in few statements, since each is a trip to the database or to SQLite's thread.

use sqlx::{Any, AnyConnection, AssertSqlSafe, any::AnyArguments, query::Query};

use crate::Result;

/// Binding takes SQLite time in the square of their number.
const VALUES_PER_STATEMENT: usize = 256;

type Statement = Query<'static, Any, AnyArguments>;

pub(crate) struct Insert<'a> {
    table: &'a str,
    /// With commas between them.
    columns: &'a str,
    on_conflict: &'a str,
}

impl<'a> Insert<'a> {
    pub const fn into(table: &'a str, columns: &'a str) -> Self {
        Self { table, columns, on_conflict: "" }
    }

    pub const fn or(self, on_conflict: &'a str) -> Self {
        Self { on_conflict, ..self }
    }

    pub fn rows_per_statement(&self) -> usize {
        VALUES_PER_STATEMENT / self.width()
    }

    /// `bind` adds one row's values.
    pub async fn all<T>(
        &self,
        sql: &mut AnyConnection,
        rows: &[T],
        bind: impl Fn(Statement, &T) -> Result<Statement>,
    ) -> Result<()> {
        let full = self.rows_per_statement();
        for rows in rows.chunks(full) {
            // Other lengths are too rare to keep prepared.
            let keep = [1, full].contains(&rows.len());
            let statement = sqlx::query(self.text(rows.len())).persistent(keep);
            rows.iter().try_fold(statement, &bind)?.execute(&mut *sql).await?;
        }
        Ok(())
    }

    fn width(&self) -> usize {
        self.columns.split(',').count()
    }

    /// `QueryBuilder` would write `?` for this driver, which PostgreSQL does not take.
    fn text(&self, rows: usize) -> AssertSqlSafe<String> {
        let Self { table, columns, on_conflict } = self;
        let numbers: Vec<_> =
            (1..=rows * self.width()).map(|number| format!("${number}")).collect();
        let rows: Vec<_> = numbers.chunks(self.width()).map(|row| row.join(", ")).collect();
        let values = rows.join("), (");
        AssertSqlSafe(format!("INSERT INTO {table} ({columns}) VALUES ({values}) {on_conflict}"))
    }
}
