use ebbgate_model::Role;
use reqwest::{Client, Method, RequestBuilder, redirect::Policy};
use serde_json::json;

use super::{App, Reply};

pub const EMAIL: &str = "admin@example.com";
pub const PASSWORD: &str = "correct horse battery";

/// Like a browser without scripts. It keeps cookies, and follows no redirect.
pub struct Browser {
    pub http: Client,
    pub url: String,
    /// The account's id, if it was invited.
    pub id: String,
}

impl Browser {
    pub fn new(app: &App) -> Self {
        Self::at(&app.nodes[0].url)
    }

    pub fn at(url: &str) -> Self {
        let http = crate::harness::client().cookie_store(true).redirect(Policy::none());
        Self { http: http.build().unwrap(), url: url.to_owned(), id: String::new() }
    }

    pub async fn of_the_administrator(app: &App) -> Self {
        Self::invited(app, EMAIL, Role::Admin, None).await
    }

    pub async fn invited(app: &App, email: &str, role: Role, tenant: Option<&str>) -> Self {
        let invitation = app
            .post("/v1/accounts", json!({"email": email, "role": role, "tenant": tenant}))
            .await
            .expect(201);
        let browser = Self { id: invitation.string("id"), ..Self::new(app) };
        browser.use_link(&invitation.string("link"), PASSWORD).await.expect(303);
        browser
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url))
    }

    pub async fn get(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, form: &[(&str, &str)]) -> Reply {
        self.post_with(path, form, &[]).await
    }

    pub async fn post_with(
        &self,
        path: &str,
        form: &[(&str, &str)],
        headers: &[(&str, &str)],
    ) -> Reply {
        let request = self.request(Method::POST, path).form(form);
        Reply::to(
            headers.iter().fold(request, |request, (name, value)| request.header(*name, *value)),
        )
        .await
    }

    /// `link` is a whole link, or its token.
    pub async fn use_link(&self, link: &str, password: &str) -> Reply {
        let token = link.rsplit('=').next().unwrap();
        self.post(
            "/setup",
            &[("token", token), ("email", EMAIL), ("password", password), ("again", password)],
        )
        .await
    }

    pub async fn sign_in(&self, email: &str, password: &str) -> Reply {
        self.post("/sign-in", &[("email", email), ("password", password)]).await
    }

    pub async fn is_signed_in(&self) -> bool {
        self.get("/account").await.status == 200
    }
}
