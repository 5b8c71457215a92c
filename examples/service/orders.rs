//! A shop's HTTP service. Each order is a workflow, a charge and then a receipt, that survives `kill -9`.
//!
//! ```text
//! cargo run -p rootmesh-tests --example orders -- orders.db 127.0.0.1:3000
//! curl -X PUT --json '{"cents": 250}' localhost:3000/orders/17    # {"receipt":"2"}
//! curl localhost:3000/receipts/2                                  # Order 17: 250 cents paid.
//! ```

use std::time::Duration;

use anyhow::{Context, Result};
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::{get, put};
use axum::{Json, Router};
use rootmesh_core::{Error, JobContext, JobError, JobId, JobOptions, Mesh, Task, TaskError};
use rootmesh_sqlite::Sqlite;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::net::TcpListener;

#[derive(Serialize, Deserialize)]
struct Order {
    cents: u64,
}

#[derive(Serialize, Deserialize)]
struct Payment {
    order: String,
    cents: u64,
}

const CHARGE: Task<Order, Payment> = Task::new("charge");
const RECEIPT: Task<Payment, String> = Task::new("receipt");

/// It may run twice, so a real one gives the bank `job.uid()` as its idempotency key.
async fn charge(order: Order, job: JobContext) -> Result<Payment, TaskError> {
    // The call to the bank. It holds no thread.
    tokio::time::sleep(Duration::from_secs(1)).await;
    if order.cents > 10_000 {
        return Err(TaskError::permanent("the card was declined"));
    }
    Ok(Payment { order: job.key().unwrap_or_default().to_owned(), cents: order.cents })
}

fn receipt(payment: Payment, _job: &JobContext) -> Result<String, TaskError> {
    Ok(format!("Order {}: {} cents paid.\n", payment.order, payment.cents))
}

type Refusal = (StatusCode, String);

fn refusal(error: Error) -> Refusal {
    let status = match error {
        Error::UnknownJob { .. } | Error::OtherTask { .. } => StatusCode::NOT_FOUND,
        Error::KeyReused { .. } => StatusCode::CONFLICT,
        _ => StatusCode::SERVICE_UNAVAILABLE,
    };
    (status, format!("{error}\n"))
}

/// Both jobs have the order's name as their key, so a client that got no answer can safely ask again.
async fn place(
    State(mesh): State<Mesh>,
    Path(name): Path<String>,
    Json(order): Json<Order>,
) -> Result<(StatusCode, Json<Value>), Refusal> {
    let charge = mesh.job(CHARGE, &order).key(&name).submit_async().await.map_err(refusal)?;
    let receipt = mesh.after(charge, RECEIPT).key(&name).submit_async().await.map_err(refusal)?;
    Ok((StatusCode::ACCEPTED, Json(json!({ "receipt": receipt.id().to_string() }))))
}

async fn collect(State(mesh): State<Mesh>, Path(id): Path<u64>) -> Result<String, Refusal> {
    // Looking a job up reads the file, and so blocks.
    let ticket = tokio::task::block_in_place(|| mesh.collect_task(RECEIPT, JobId(id))).map_err(refusal)?;
    ticket.await.map_err(|error| match error {
        JobError::Kept => (StatusCode::SERVICE_UNAVAILABLE, "the service is restarting; ask again\n".to_owned()),
        error => (StatusCode::UNPROCESSABLE_ENTITY, format!("{error}\n")),
    })
}

#[tokio::main]
async fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let (file, address) = arguments.next().zip(arguments.next()).context("usage: orders FILE ADDRESS")?;
    let runtime = tokio::runtime::Handle::current();
    let patient = JobOptions::new().attempts(8).backoff(Duration::from_secs(1));
    let mesh = Mesh::builder()
        .store(Sqlite::open(file)?)
        .spawner(move |future| drop(runtime.spawn(future)))
        .task(CHARGE.run_async(charge).options(patient).rate(100, Duration::from_secs(1)))
        .task(RECEIPT.run(receipt))
        .start()?;

    let routes = Router::new().route("/orders/{name}", put(place)).route("/receipts/{id}", get(collect));
    let listener = TcpListener::bind(address).await?;
    println!("http://{}", listener.local_addr()?);
    let ctrl_c = async { _ = tokio::signal::ctrl_c().await };
    axum::serve(listener, routes.with_state(mesh.clone())).with_graceful_shutdown(ctrl_c).await?;
    mesh.shutdown_async(Duration::from_secs(10)).await;
    Ok(())
}
