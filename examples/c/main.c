/* A control loop: one reading in and one command out, for each tick of a simulated boiler. */
#include <stdio.h>

#include "heater.h"

/* The water's temperature one second later. */
static float simulate(float celsius, float duty) {
    return celsius + 2.0f * duty - 0.02f * (celsius - 20.0f);
}

int main(void) {
    static heater_main_state heater;
    float celsius = 20.0f;

    heater_main_init(&heater);
    for (int second = 1; second <= 400; second++) {
        heater_sensor reading = {celsius};
        heater_main_results results;
        if (heater_main_step(&heater, &reading, &results) == L1_FAULT) {
            char text[200];
            fprintf(stderr, "%s\n", heater_describe_fault(&heater.fault, text, sizeof text));
            return 1;
        }
        float duty = results.drive.records[0].duty;
        celsius = simulate(celsius, duty);

        if (second % 100 == 0) {
            printf("%3d s: %.1f C, target %.0f C, duty %.2f\n", second, celsius, heater.params.target, duty);
        }
        if (second == 200) {
            heater.params.target = 80.0f;
        }
    }
    return 0;
}
