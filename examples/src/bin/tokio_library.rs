//! A library that works only inside tokio, called from a stage through async-compat.
//!
//! `.compat()` gives a future tokio's reactor and timers, which run on a thread of their own. The
//! future itself is still polled by redag, at the stage's priority. Tasks that the library spawns
//! run on that thread, outside redag's order.

use async_compat::CompatExt;
use std::error::Error;
use std::net::{Ipv4Addr, TcpListener};
use std::time::Duration;

/// Stands in for somebody else's client, which panics if there is no tokio runtime.
mod battery_client {
    use std::net::SocketAddr;
    use std::time::Duration;
    use tokio::io::AsyncReadExt;

    pub async fn charge(server: SocketAddr) -> std::io::Result<u8> {
        let ask = async { tokio::net::TcpStream::connect(server).await?.read_u8().await };
        tokio::time::timeout(Duration::from_secs(30), ask).await?
    }
}

/// Stands in for the battery, which loses 1% between two questions.
fn battery(listener: TcpListener) -> std::io::Result<()> {
    for (charge, client) in (0..=100).rev().zip(listener.incoming()) {
        std::io::Write::write_all(&mut client?, &[charge])?;
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let server = listener.local_addr()?;
    std::thread::spawn(move || battery(listener));

    let runtime = redag::Runtime::builder().build()?;
    let (display, mut charges) = runtime.lossless(1);
    let dag = runtime.dag("battery").period(Duration::from_millis(20));
    let mut dag = dag.on_failure(redag::OnFailure::Stop);
    let charge = dag
        .try_source("ask", async move |_job| Ok(battery_client::charge(server).compat().await?));
    dag.try_stage("show", &charge, async move |charge| Ok(display.send(*charge).await?));
    let battery = dag.spawn()?;

    for charge in std::iter::from_fn(|| charges.blocking_recv()).take(5) {
        println!("battery at {charge}%");
    }
    battery.abort();
    Ok(runtime.block_on(battery.join())?)
}
