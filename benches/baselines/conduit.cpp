// Runs one of Conduit's transforms on a mesh, and prints the seconds that it took.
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

// A form of matset is converted with the field `heat`.
static void on_whole_mesh(const std::string& name, const conduit::Node& source, conduit::Node& out) {
    namespace mesh = conduit::blueprint::mesh;
    conduit::Node options;
    if (name == "flatten") return mesh::flatten(source, options, out);
    options["target"] = name == "split" ? 8 : 1;
    if (name == "split" || name == "combine") return mesh::partition(source, options, out);
    const conduit::Node &matset = source["matsets/soil"], &field = source["fields/heat"];
    if (name == "silo") mesh::field::to_silo(field, matset, out);
    if (name == "full") mesh::matset::to_multi_buffer_full(matset, out["matset"]);
    if (name == "full") mesh::field::to_multi_buffer_full(matset, field, "soil", out["field"]);
    if (name == "sparse_by_element") mesh::matset::to_uni_buffer_by_element(matset, out["matset"]);
    if (name == "sparse_by_element") mesh::field::to_uni_buffer_by_element(matset, field, "soil", out["field"]);
    if (name == "sparse_by_material") mesh::matset::to_multi_buffer_by_material(matset, out["matset"]);
    if (name == "sparse_by_material") mesh::field::to_multi_buffer_by_material(matset, field, "soil", out["field"]);
}

int main(int count, char** words) {
    namespace unstructured = conduit::blueprint::mesh::topology::unstructured;
    if (count != 5) return 2;
    const std::string name = words[1];
    conduit::Node mesh, out;
    conduit::relay::io::load(words[2], mesh);
    const conduit::Node& domain = mesh.has_child("topologies") ? mesh : mesh.child(0);
    const conduit::Node& source = domain["topologies"].child(0);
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
    if (name.rfind("generate_", 0) != 0) on_whole_mesh(name, mesh, out);
    std::printf("%.9f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    alarm(0);
    conduit::relay::io::save(out, words[3]);
}
