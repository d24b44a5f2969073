//! The review page and the API's viewer, embedded in the binary.
//!
//! They are plain ES modules with no build step, and know the service only through its public API.

/// Nothing inline, nothing from another host, and no way to turn a string into markup.
pub const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'";

pub struct Asset {
    pub route: &'static str,
    pub content: &'static str,
}

macro_rules! assets {
    ($($route:literal => $page:literal,)* ; $($file:literal,)*) => {
        &[
            $(Asset { route: $route, content: include_str!($page) },)*
            $(Asset { route: concat!("/assets/", $file), content: include_str!($file) },)*
        ]
    };
}

pub const ASSETS: &[Asset] = assets![
    "/" => "index.html",
    "/docs" => "docs.html",
    "/assets/reviews.jsonl" => "../../examples/reviews.jsonl",
    ;
    "icon.svg",
    "styles/base.css",
    "styles/docs.css",
    "styles/review.css",
    "scripts/api.js",
    "scripts/app.js",
    "scripts/charts.js",
    "scripts/docs.js",
    "scripts/documents.js",
    "scripts/dom.js",
    "scripts/estimate.js",
    "scripts/format.js",
    "scripts/highlight.js",
    "scripts/job-list.js",
    "scripts/job.js",
    "scripts/key.js",
    "scripts/overview.js",
    "scripts/reading.js",
    "scripts/spot-check.js",
    "scripts/upload.js",
];

impl Asset {
    pub fn media_type(&self) -> &'static str {
        match self.route.rsplit_once('.').map(|(_, extension)| extension) {
            None => "text/html; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("js") => "text/javascript; charset=utf-8",
            Some("svg") => "image/svg+xml",
            Some(_) => "text/plain; charset=utf-8",
        }
    }
}
