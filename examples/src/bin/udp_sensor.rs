//! A range sensor that sends UDP datagrams, read through async-io.
//!
//! redag has no I/O reactor. async-io brings its own thread, which only wakes the DAG; the datagrams
//! are read and handled on the workers, at the DAG's priority.

use async_io::Async;
use futures::{Stream, stream};
use std::error::Error;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::Duration;

const GAP: Duration = Duration::from_millis(10);
const READINGS: u16 = 50;

/// Ends at an empty datagram.
fn datagrams(socket: Async<UdpSocket>) -> impl Stream<Item = io::Result<Vec<u8>>> {
    stream::unfold(socket, async |socket| {
        let mut buffer = [0; 64];
        match socket.recv(&mut buffer).await {
            Ok(0) => None,
            received => Some((received.map(|length| buffer[..length].to_vec()), socket)),
        }
    })
}

/// Stands in for the device: an obstacle comes 10 mm closer with each reading.
fn sensor(to: SocketAddr) -> io::Result<()> {
    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
    for reading in 0..READINGS {
        socket.send_to(&(1000 - 10 * reading).to_be_bytes(), to)?;
        std::thread::sleep(GAP);
    }
    socket.send_to(&[], to).map(drop)
}

fn main() -> Result<(), Box<dyn Error>> {
    let runtime = redag::Runtime::builder().build()?;
    let socket = Async::<UdpSocket>::bind((Ipv4Addr::LOCALHOST, 0))?;
    let address = socket.get_ref().local_addr()?;

    let dag = runtime.dag("range").period(GAP).watchdog(20 * GAP);
    let mut dag = dag.on_alert(|alert| eprintln!("range: {alert}"));
    let datagram = dag.trigger("datagram", datagrams(socket));
    let range = dag.try_stage("decode", &datagram, async |datagram| {
        let bytes = datagram.as_deref().map_err(io::Error::to_string)?;
        Ok(u16::from_be_bytes(bytes.try_into()?))
    });
    let nearest = dag.stage_with("nearest", u16::MAX, &range, async |nearest, range| {
        *nearest = (*nearest).min(*range);
    });
    dag.on_stop(&nearest, async |nearest| println!("nearest obstacle: {nearest} mm"));
    let range = dag.spawn()?;

    sensor(address)?;
    runtime.block_on(range.join())?;
    println!("{}", runtime.report());
    Ok(())
}
