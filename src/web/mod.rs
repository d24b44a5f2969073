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
    "scripts/adapters/adapter.js",
    "scripts/adapters/list.js",
    "scripts/address.js",
    "scripts/answers/accuracy.js",
    "scripts/answers/class-picker.js",
    "scripts/answers/improve.js",
    "scripts/answers/measure.js",
    "scripts/answers/questions.js",
    "scripts/api.js",
    "scripts/app.js",
    "scripts/charts.js",
    "scripts/controls.js",
    "scripts/curl.js",
    "scripts/dialog.js",
    "scripts/docs.js",
    "scripts/documents/card.js",
    "scripts/documents/label.js",
    "scripts/documents/list.js",
    "scripts/documents/text.js",
    "scripts/dom.js",
    "scripts/format.js",
    "scripts/home/first-rows.js",
    "scripts/home/home.js",
    "scripts/home/job-list.js",
    "scripts/home/kept-file.js",
    "scripts/home/settings.js",
    "scripts/home/upload.js",
    "scripts/http.js",
    "scripts/job/downloads.js",
    "scripts/job/job.js",
    "scripts/job/overview.js",
    "scripts/job/progress.js",
    "scripts/job/status.js",
    "scripts/key.js",
    "scripts/wording.js",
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
