use dualview::__private::run;

fn main() {
    let _ = |launch, job| run::<(), ()>(launch, job);
}
