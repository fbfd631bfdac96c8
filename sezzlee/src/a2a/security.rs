//! The part of the agent card that says how to authenticate.

use std::collections::BTreeMap;

use axum::http::request::Parts;
use serde::Serialize;

use super::Agent;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Security<'a> {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    security_schemes: BTreeMap<String, SecurityScheme<'a>>,
    /// Any one of them will do.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    security_requirements: Vec<Requirement>,
}

#[derive(Serialize)]
#[serde(rename_all_fields = "camelCase")]
enum SecurityScheme<'a> {
    #[serde(rename = "apiKeySecurityScheme")]
    ApiKey { location: &'static str, name: &'a str },
    #[serde(rename = "httpAuthSecurityScheme")]
    Http { scheme: &'static str },
    /// The card's OAuth scheme needs the issuer's endpoints, which only the issuer knows.
    #[serde(rename = "openIdConnectSecurityScheme")]
    Issuer { open_id_connect_url: String },
}

#[derive(Default, Serialize)]
struct Requirement {
    schemes: BTreeMap<String, Scopes>,
}

#[derive(Serialize)]
struct Scopes {
    list: Vec<String>,
}

impl<'a> Security<'a> {
    pub(super) fn of(agent: &'a Agent, head: &Parts) -> Self {
        let (mut security, access) = (Self::default(), &agent.toolbox.access);
        if access.authenticate.is_none() {
            return security;
        }
        match &agent.settings.api_key_header {
            Some(name) => {
                security.accept("apiKey", SecurityScheme::ApiKey { location: "header", name }, &[]);
            }
            None => security.accept("bearer", SecurityScheme::Http { scheme: "Bearer" }, &[]),
        }
        if let Some(resource) = &agent.scheme.resource {
            let scopes = resource.first_scopes(head);
            for (number, issuer) in (1..).zip(resource.issuers()) {
                let url =
                    format!("{}/.well-known/openid-configuration", issuer.trim_end_matches('/'));
                let scheme = SecurityScheme::Issuer { open_id_connect_url: url };
                security.accept(&format!("issuer{number}"), scheme, &scopes);
            }
        }
        if access.allows_anonymous {
            security.security_requirements.push(Requirement::default());
        }
        security
    }

    fn accept(&mut self, name: &str, scheme: SecurityScheme<'a>, scopes: &[String]) {
        self.security_schemes.insert(name.to_owned(), scheme);
        let schemes = BTreeMap::from([(name.to_owned(), Scopes { list: scopes.to_vec() })]);
        self.security_requirements.push(Requirement { schemes });
    }
}
