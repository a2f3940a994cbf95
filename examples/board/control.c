/* The application: one step of motor.l1 in each tick. A model stands in for the motor, which jams at 600 ms. */
#include "board.h"
#include "motor.h"

static motor_main_state controller;
static float rpm;

static void print(const char *before, uint32_t number) {
    while (*before) board_put(*before++);
    if (number >= 10) print("", number / 10);
    board_put((char)('0' + number % 10));
}

void control_start(void) {
    motor_main_init(&controller);
}

bool control_tick(void) {
    const motor_sensors sensors = {.target_rpm = 1500, .rpm = rpm};
    motor_main_results results;
    if (motor_main_step(&controller, &sensors, &results) == L1_FAULT) {
        print("fault in line ", controller.fault.line);
        board_put('\n');
        return false;
    }
    const motor_drive drive = results.drive.records[0];
    const uint32_t now = (uint32_t)controller.step_counter;
    if (now % 100 == 0 || drive.tripped) {
        print("", now);
        print(drive.tripped ? " ms: tripped at rpm " : " ms: rpm ", (uint32_t)rpm);
        print(", duty in percent ", (uint32_t)(100 * drive.duty));
        board_put('\n');
    }
    rpm = now < 600 ? rpm + (4000 * drive.duty - rpm) / 80 : 0;
    return !drive.tripped;
}
