#include "host.h"

#include <string.h>

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        Scenario *run;
    } SCENARIOS[] = {
        {"aliases", aliases_scenario},
        {"arguments", arguments_scenario},
        {"binary", binary_scenario},
        {"file", file_scenario},
        {"host_memory", host_memory_scenario},
        {"images", images_scenario},
        {"large", large_scenario},
        {"launches", launches_scenario},
        {"link", link_scenario},
        {"queues", queues_scenario},
        {"sequence", sequence_scenario},
        {"spirv", spirv_scenario},
        {"svm", svm_scenario},
        {"threads", threads_scenario},
        {"user_event", user_event_scenario},
    };
    for (size_t i = 0; count > 1 && i < sizeof SCENARIOS / sizeof *SCENARIOS; i++)
        if (strcmp(arguments[1], SCENARIOS[i].name) == 0) {
            SCENARIOS[i].run(arguments + 2);
            return 0;
        }
    return 2;
}
