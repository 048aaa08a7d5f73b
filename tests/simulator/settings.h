// The machine that the simulated driver poses as, read from the environment. design/devices.md lists the variables.
#pragma once

#include <cstdlib>
#include <sstream>
#include <string>
#include <vector>

namespace simulator {

struct Settings {
    // One for each card, as in 90 for sm_90.
    std::vector<int> capabilities;
    int driver_version = std::stoi(variable("SIMULATOR_DRIVER", "13000"));
    std::string failing_call;
    int failing_status = 0;

    Settings() {
        std::istringstream cards(variable("SIMULATOR_CARDS", "90"));
        for (int capability; cards >> capability;) capabilities.push_back(capability);
        std::istringstream(variable("SIMULATOR_FAILURE", "")) >> failing_call >> failing_status;
    }

private:
    static std::string variable(const char* name, const char* otherwise) {
        const char* value = std::getenv(name);
        return value ? value : otherwise;
    }
};

}  // namespace simulator
