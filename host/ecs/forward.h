// The names of the structs that point at each other, so that each header needs only its own.
#ifndef ECS_FORWARD_H
#define ECS_FORWARD_H

#include "base/array.h"

typedef struct Component Component;
typedef struct Ecs Ecs;
typedef struct Query Query;
typedef struct Relation Relation;
typedef struct Table Table;
typedef struct World World;

typedef ARRAY(Component *) ComponentList;
typedef ARRAY(Query *) QueryList;
typedef ARRAY(Table *) TableList;

#endif
