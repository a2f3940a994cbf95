//! Polices packets with an L1 rate limiter.

mod limiter {
    include!(concat!(env!("OUT_DIR"), "/limiter.rs"));
}

use limiter::{Main, MainOutputs, Packet};

fn main() {
    let mut limiter = Main::new();
    limiter.params_mut().burst = 3_000;

    let burst = [0, 1, 2, 3, 20, 21].map(|millisecond| Packet { millisecond, bytes: 1500 });
    let late = [Packet { millisecond: 5, bytes: 60 }];
    for mut packets in [&burst[..], &late] {
        let mut outputs = MainOutputs::default();
        match limiter.run(&mut packets, &mut outputs) {
            Ok(()) => println!("dropped packets {:?}", Vec::from_iter(outputs.dropped.iter().map(|it| it.index))),
            Err(fault) => println!("{fault}"),
        }
    }
}
