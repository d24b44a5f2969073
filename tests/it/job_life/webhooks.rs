use axum::http::{HeaderMap, StatusCode};
use relabel::jobs::{DeliveryStatus, Webhook};
use serde_json::Value;

use super::*;

type Received = Arc<Mutex<Vec<(HeaderMap, Value)>>>;

/// Listens on loopback, and gives these answers in turn. Each points back at the receiver as a redirect would.
async fn receiver(answers: &'static [u16]) -> (String, Received) {
    receiver_asking(answers, "0".into()).await
}

async fn receiver_asking(answers: &'static [u16], retry_after: String) -> (String, Received) {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (url, received) = (format!("http://{}/", listener.local_addr().unwrap()), Received::default());
    let log = received.clone();
    let answer = async move |headers: HeaderMap, body: String| {
        let mut log = log.lock().unwrap();
        log.push((headers, serde_json::from_str(&body).unwrap()));
        (
            StatusCode::from_u16(answers[log.len() - 1]).unwrap(),
            [("location", "/".into()), ("retry-after", retry_after.clone())],
        )
    };
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
    (url, received)
}

async fn allowing_loopback() -> BackEnd {
    let mut back_end = BackEnd::new().await;
    back_end.settings.webhooks.allowed_networks = vec!["127.0.0.1/32".parse().unwrap()];
    back_end.settings.webhooks.retry_delays = vec![Duration::from_millis(1); 2];
    back_end
}

async fn submit_with_hook(jobs: &Jobs, name: &str, url: &str) -> Result<String, Error> {
    let submission = Submission { webhook_url: Some(url.into()), ..batch(name, 20).into() };
    Ok(jobs.submit(TENANT, submission).await?.id)
}

async fn settled(jobs: &Jobs, id: &str) -> Webhook {
    let webhook = async || jobs.get(TENANT, id).await.unwrap().webhook.unwrap();
    eventually("settled", async || webhook().await.status != DeliveryStatus::Pending).await;
    webhook().await
}

#[tokio::test]
async fn a_webhook_is_repeated_under_one_id_until_it_is_taken() {
    let (back_end, (url, received)) = (allowing_loopback().await, receiver(&[500, 503, 204]).await);
    let jobs = Breakpoints::default().start(&back_end.settings).await;
    let id = submit_with_hook(&jobs, "a", &url).await.unwrap();
    let webhook = settled(&jobs, &id).await;
    assert_eq!((webhook.status, webhook.attempts, webhook.last_error), (DeliveryStatus::Delivered, 3, None));
    let received = received.lock().unwrap();
    assert_eq!(received[0].0["webhook-id"], received[2].0["webhook-id"]);
    assert_eq!((&received[2].1["type"], &received[2].1["data"]["id"]), (&"job.succeeded".into(), &id.into()));
}

#[tokio::test]
async fn a_redirect_is_not_followed_and_gone_is_final() {
    let back_end = allowing_loopback().await;
    let jobs = Breakpoints::default().start(&back_end.settings).await;
    for (answers, error) in [(&[307, 307, 307][..], "307"), (&[410], "410")] {
        let (url, received) = receiver(answers).await;
        let webhook = settled(&jobs, &submit_with_hook(&jobs, "panic", &url).await.unwrap()).await;
        assert_eq!((webhook.status, webhook.attempts as usize), (DeliveryStatus::Failed, answers.len()));
        assert!(webhook.last_error.unwrap().contains(error));
        let types: Vec<_> = received.lock().unwrap().iter().map(|(_, event)| event["type"].clone()).collect();
        assert_eq!(types, vec!["job.failed"; answers.len()]);
    }
}

#[tokio::test]
async fn an_event_outlives_its_process_and_a_retry_of_its_job() {
    let (back_end, (url, received)) = (allowing_loopback().await, receiver(&[200, 200]).await);
    let first = Breakpoints::default().open(&back_end.settings).await;
    let id = submit_with_hook(&first, "a", &url).await.unwrap();
    first.cancel(TENANT, &id).await.unwrap();
    first.retry(TENANT, &id).await.unwrap();
    let _second = Breakpoints::default().start(&back_end.settings).await;
    eventually("both sent", async || received.lock().unwrap().len() == 2).await;
    let mut types: Vec<_> = received.lock().unwrap().iter().map(|(_, event)| event["type"].to_string()).collect();
    types.sort();
    assert_eq!(types, [r#""job.canceled""#, r#""job.succeeded""#]);
}

#[tokio::test]
async fn loopback_is_refused_by_default_both_at_submit_and_at_delivery() {
    let (mut back_end, (url, received)) = (allowing_loopback().await, receiver(&[200]).await);
    let id = submit_with_hook(&Breakpoints::default().open(&back_end.settings).await, "a", &url).await.unwrap();
    back_end.settings.webhooks.allowed_networks = Settings::default().webhooks.allowed_networks;
    let jobs = Breakpoints::default().start(&back_end.settings).await;
    assert!(matches!(submit_with_hook(&jobs, "b", &url).await, Err(Error::InvalidWebhook(_))));
    assert!(settled(&jobs, &id).await.last_error.unwrap().contains("public address"));
    assert!(received.lock().unwrap().is_empty());
}

#[tokio::test]
async fn a_receiver_can_ask_for_a_pause_in_seconds_or_by_date_up_to_a_day() {
    let back_end = allowing_loopback().await;
    let jobs = Breakpoints::default().start(&back_end.settings).await;
    let in_two_hours = httpdate::fmt_http_date(std::time::SystemTime::now() + Duration::from_hours(2));
    for (asked, hours) in [("3600".into(), 1.0), (in_two_hours, 2.0), (u64::MAX.to_string(), 24.0)] {
        let id = submit_with_hook(&jobs, "a", &receiver_asking(&[503; 3], asked).await.0).await.unwrap();
        let webhook = async || jobs.get(TENANT, &id).await.unwrap().webhook.unwrap();
        eventually("refused", async || webhook().await.last_error.is_some()).await;
        let pause = webhook().await.next_attempt_at.unwrap().duration_since(jiff::Timestamp::now());
        assert!((0.9..1.11).contains(&(pause.as_secs_f64() / 3600.0 / hours)), "{pause}");
    }
}

#[tokio::test]
async fn a_replaced_secret_signs_beside_the_new_one_until_its_time_is_up() {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use hmac::{Hmac, KeyInit, Mac};

    let (back_end, (url, received)) = (allowing_loopback().await, receiver(&[200]).await);
    let jobs = Breakpoints::default().start(&back_end.settings).await;
    jobs.keys().webhook_secret(TENANT).await.unwrap();
    let second = jobs.keys().rotate_webhook_secret(TENANT, Duration::ZERO).await.unwrap();
    let third = jobs.keys().rotate_webhook_secret(TENANT, Duration::from_hours(1)).await.unwrap();
    assert_eq!(jobs.keys().webhook_secret(TENANT).await.unwrap(), third);
    settled(&jobs, &submit_with_hook(&jobs, "a", &url).await.unwrap()).await;

    let (headers, event) = received.lock().unwrap().remove(0);
    let header = |name: &str| headers[name].to_str().unwrap();
    let signatures = [third, second].map(|secret| {
        let mut mac = Hmac::<sha2::Sha256>::new_from_slice(&BASE64_STANDARD.decode(&secret[6..]).unwrap()).unwrap();
        mac.update(format!("{}.{}.{event}", header("webhook-id"), header("webhook-timestamp")).as_bytes());
        format!("v1,{}", BASE64_STANDARD.encode(mac.finalize().into_bytes()))
    });
    assert_eq!(header("webhook-signature"), signatures.join(" "));
}

#[tokio::test]
async fn one_tenants_silent_receiver_holds_up_no_other_tenants_webhook() {
    let (mut back_end, (url, _)) = (allowing_loopback().await, receiver(&[200]).await);
    back_end.settings.webhooks.timeout = Duration::from_hours(1);
    let silent = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let webhook_url = Some(format!("http://{}/", silent.local_addr().unwrap()));
    let jobs = Breakpoints::default().open(&back_end.settings).await;
    for _ in 0..70 {
        let job = jobs.submit("slow", Submission { webhook_url: webhook_url.clone(), ..batch("a", 2).into() });
        jobs.cancel("slow", &job.await.unwrap().id).await.unwrap();
    }
    jobs.start();
    let webhook = settled(&jobs, &submit_with_hook(&jobs, "a", &url).await.unwrap()).await;
    assert_eq!(webhook.status, DeliveryStatus::Delivered);
}
