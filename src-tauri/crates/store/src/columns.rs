//! The model's types as SQLite values.

use std::collections::HashMap;

use chrono::TimeDelta;
use nightjar_model::Timestamp;
use rusqlite::{
    Row, RowIndex, ToSql,
    types::{FromSql, FromSqlError, FromSqlResult, ToSqlOutput, ValueRef},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

/// A name or an enum, stored as the text that JSON would hold.
pub(crate) struct Text<T>(pub T);

impl<T: Serialize> ToSql for Text<T> {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        let text = serde_json::to_value(&self.0).and_then(serde_json::from_value::<String>);
        text.map(Into::into).map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
    }
}

impl<T: DeserializeOwned> FromSql for Text<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_value(Value::from(value.as_str()?)).map(Self).map_err(FromSqlError::other)
    }
}

pub(crate) fn text<T: DeserializeOwned>(
    row: &Row<'_>,
    column: impl RowIndex,
) -> rusqlite::Result<T> {
    row.get(column).map(|Text(value)| value)
}

pub(crate) struct Millis(pub Timestamp);

impl ToSql for Millis {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(self.0.timestamp_millis().into())
    }
}

impl FromSql for Millis {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let millis = value.as_i64()?;
        Timestamp::from_timestamp_millis(millis).map(Self).ok_or(FromSqlError::OutOfRange(millis))
    }
}

/// The start and the end of the 24 hours that the daily caps count. The end allows for a clock that
/// is set back a little. What lies beyond it was timed by a clock that was wrong.
pub(crate) fn last_day(now: Timestamp) -> [Millis; 2] {
    [Millis(now - TimeDelta::hours(24)), Millis(now + TimeDelta::hours(1))]
}

pub(crate) fn optional_time(
    row: &Row<'_>,
    column: impl RowIndex,
) -> rusqlite::Result<Option<Timestamp>> {
    Ok(row.get::<_, Option<Millis>>(column)?.map(|Millis(time)| time))
}

pub(crate) fn optional_text<T: DeserializeOwned>(
    row: &Row<'_>,
    column: impl RowIndex,
) -> rusqlite::Result<Option<T>> {
    Ok(row.get::<_, Option<Text<T>>>(column)?.map(|Text(value)| value))
}

pub(crate) fn json<T: DeserializeOwned>(
    row: &Row<'_>,
    column: impl RowIndex,
) -> rusqlite::Result<T> {
    let value = match row.get_ref(column)? {
        ValueRef::Text(text) => serde_json::from_slice(text),
        scalar => serde_json::from_value(Value::column_result(scalar)?),
    };
    Ok(value.map_err(FromSqlError::other)?)
}

/// Where a query's columns are. rusqlite finds a name by comparing it with each column's in turn,
/// which would be most of the time that reading many wide rows takes.
pub(crate) struct Places(HashMap<String, usize>);

impl Places {
    pub(crate) fn in_query_of(row: &Row<'_>) -> Self {
        let names = row.as_ref().column_names();
        // Of two columns with one name, the first counts.
        Self(names.into_iter().enumerate().rev().map(|(at, name)| (name.to_owned(), at)).collect())
    }

    pub(crate) fn of(&self, name: &str) -> rusqlite::Result<usize> {
        self.0.get(name).copied().ok_or_else(|| rusqlite::Error::InvalidColumnName(name.to_owned()))
    }
}
