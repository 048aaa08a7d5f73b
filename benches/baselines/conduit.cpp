// Runs one of Conduit's transforms on a mesh's first topology, and prints the seconds that it took.
// usage: conduit NAME IN OUT LIMIT
// After LIMIT seconds of the transform, SIGALRM ends it.

#include <conduit.hpp>
#include <conduit_blueprint.hpp>
#include <conduit_relay_io.hpp>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <unistd.h>

int main(int count, char** words) {
    namespace unstructured = conduit::blueprint::mesh::topology::unstructured;
    if (count != 5) return 2;
    const std::string name = words[1];
    conduit::Node mesh, out;
    conduit::relay::io::load(words[2], mesh);
    const conduit::Node& source = mesh["topologies"].child(0);
    conduit::Node &topology = out["topology"], &s2d = out["s2dmap"], &d2s = out["d2smap"];
    auto coordset = [&]() -> conduit::Node& { return out[source["coordset"].as_string()]; };

    alarm(std::atoi(words[4]));
    const auto start = std::chrono::steady_clock::now();
    if (name == "generate_points") unstructured::generate_points(source, topology, s2d, d2s);
    if (name == "generate_lines") unstructured::generate_lines(source, topology, s2d, d2s);
    if (name == "generate_faces") unstructured::generate_faces(source, topology, s2d, d2s);
    if (name == "generate_centroids") unstructured::generate_centroids(source, topology, coordset(), s2d, d2s);
    if (name == "generate_sides") unstructured::generate_sides(source, topology, coordset(), s2d, d2s);
    if (name == "generate_corners") unstructured::generate_corners(source, topology, coordset(), s2d, d2s);
    std::printf("%.9f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    alarm(0);
    conduit::relay::io::save(out, words[3]);
}
