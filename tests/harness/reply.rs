use std::ops::Index;

use reqwest::{RequestBuilder, header::HeaderMap};
use serde_json::Value;

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    /// Null unless the text is JSON.
    pub body: Value,
}

impl Reply {
    pub async fn to(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let text = response.text().await.unwrap();
        Self { status, headers, body: serde_json::from_str(&text).unwrap_or_default(), text }
    }

    #[track_caller]
    pub fn expect(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.text);
        self
    }

    /// Asserts a 400 that names `field`.
    #[track_caller]
    pub fn blames(self, field: &str) -> Self {
        assert_eq!(self["field"], field, "{}", self.text);
        assert_eq!(self.header("content-type"), "application/problem+json");
        self.expect(400)
    }

    /// Empty if there is none.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    #[track_caller]
    pub fn string(&self, field: &str) -> String {
        self[field].as_str().unwrap_or_else(|| panic!("no {field} in {}", self.text)).to_owned()
    }

    #[track_caller]
    pub fn items(&self) -> &[Value] {
        self["items"].as_array().unwrap_or_else(|| panic!("no items in {}", self.text))
    }

    /// Of a page: the text between two markers.
    #[track_caller]
    pub fn between(&self, start: &str, end: &str) -> &str {
        let (_, rest) =
            self.text.split_once(start).unwrap_or_else(|| panic!("no {start} in {}", self.text));
        rest.split(end).next().unwrap()
    }

    /// Of a page: a hidden field's value.
    #[track_caller]
    pub fn field(&self, name: &str) -> &str {
        self.between(&format!("name=\"{name}\" value=\""), "\"")
    }

    /// Of each limit, in order.
    #[track_caller]
    pub fn remaining(&self) -> Vec<u64> {
        let limits =
            self["limits"].as_array().unwrap_or_else(|| panic!("no limits in {}", self.text));
        limits.iter().map(|limit| limit["remaining"].as_u64().unwrap()).collect()
    }

    /// Asserts a 429.
    #[track_caller]
    pub fn retry_after(&self) -> u64 {
        assert_eq!(self.status, 429, "{}", self.text);
        let seconds = self.header("retry-after").parse().unwrap();
        assert_eq!(self["retry_after"], seconds);
        seconds
    }
}

impl Index<&str> for Reply {
    type Output = Value;

    fn index(&self, field: &str) -> &Value {
        &self.body[field]
    }
}
